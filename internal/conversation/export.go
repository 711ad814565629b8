package conversation

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"lathe/internal/llm"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/textfile"
)

// Export writes the conversation at path as Markdown, with no control
// characters. If resultBytes is above zero, only that much of each result is kept.
func Export(w io.Writer, path string, resultBytes int) error {
	reader, err := Read(path)
	if err != nil {
		return err
	}
	defer reader.Close()
	out := bufio.NewWriter(w)
	write := func(format string, args ...any) {
		_, _ = out.WriteString(textfile.Inert(fmt.Sprintf(format, args...)) + "\n\n") // Flush reports an error
	}
	write("# %s\n\nConversation %s, in %s.", cmp.Or(string(disk.ReadStart(labelOf(path), make([]byte, 1024))), reader.Header.Opening), reader.Header.ID, reader.Header.Root)
	names := map[string]string{}
	for _, r := range reader.Records("user", "assistant", "result", "restate") {
		switch {
		case r.User != nil:
			write("## User\n\n%s", r.User.Shown())
		case r.Assistant != nil:
			clear(names)
			for _, b := range r.Assistant.Message.Blocks {
				switch b.Kind {
				case llm.KindText:
					write("## lathe\n\n%s", b.Text)
				case llm.KindCall:
					names[b.ID] = b.Name
					write("**%s**\n\n%s", b.Name, fenced(string(b.Input), resultBytes))
				}
			}
		case r.Result != nil:
			verb := "gave"
			if r.Result.IsError {
				verb = "failed"
			}
			write("%s %s:\n\n%s", names[r.Result.ID], verb, fenced(llm.TextOf(r.Result.Content), resultBytes))
		case r.Restate != nil:
			write("*(A %s happened here.)*", r.Restate.Reason)
		}
	}
	if reader.Damaged > 0 {
		write("*(%d damaged lines were passed over.)*", reader.Damaged)
	}
	return errors.Join(reader.Err(), out.Flush())
}

func fenced(text string, most int) string {
	if most > 0 && len(text) > most {
		text = fmt.Sprintf("%s\n[%d bytes in all]", textfile.Head(text, most), len(text))
	}
	return textfile.Fenced(text)
}
