package lines

import (
	"cmp"
	"fmt"
	"io"

	"github.com/tidwall/gjson"
)

// JSONRPC passes on the sound messages from in, and answers each of the others
// on out. The protocol libraries would hang up on those, or drop them in silence.
func JSONRPC(in io.Reader, out *Writer, limit int) io.ReadCloser {
	sound, pass := io.Pipe()
	go func() {
		defer func() { _ = pass.Close() }()
		for line, err := range Objects(in, limit) {
			code := -32700
			id := gjson.GetBytes(line, "id")
			method := gjson.GetBytes(line, "method")
			if id.Type != gjson.String && id.Type != gjson.Number || !gjson.Valid(id.Raw) {
				id = gjson.Result{}
			}
			answers := !method.Exists() && id.Exists() && (gjson.GetBytes(line, "result").Exists() || gjson.GetBytes(line, "error").IsObject())
			if err == nil && (gjson.GetBytes(line, "jsonrpc").Str != "2.0" || method.Str == "" && !answers) {
				code = -32600
				err = fmt.Errorf("a line is not a JSON-RPC 2.0 message")
			}
			if err != nil {
				fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", cmp.Or(id.Raw, "null"), code, err)
			} else if _, err := pass.Write(append(line, '\n')); err != nil {
				return
			}
		}
	}()
	return sound
}
