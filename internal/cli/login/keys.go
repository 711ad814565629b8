package login

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"lathe/internal/config"
	"lathe/internal/llm/provider"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/usershell"
)

// keyring is the shell lines that use the system's own program for one profile's key. A profile
// keeps the line that prints the key, so nothing but a login has to know of keyrings.
type keyring struct {
	store, print, remove string
	// input is the stdin of store. A key is never an argument, which other users could see.
	input string
}

// keyringFor gives the lines for this system, and whether there may be a keyring at all.
func keyringFor(cfg *config.Config, profile, key string) (k keyring, present bool) {
	if strings.Trim(profile, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.") != "" {
		return k, false
	}
	if runtime.GOOS == "darwin" {
		item := "-s lathe -a " + profile
		return keyring{
			store: "security -i", input: "add-generic-password -U " + item + " -X " + hex.EncodeToString([]byte(key)) + "\n",
			print: "security find-generic-password " + item + " -w", remove: "security delete-generic-password " + item,
		}, true
	}
	item := "service lathe account " + profile
	k = keyring{store: "secret-tool store --label=lathe " + item, input: key, print: "secret-tool lookup " + item, remove: "secret-tool clear " + item}
	return k, cfg.Getenv("DBUS_SESSION_BUS_ADDRESS") != ""
}

// unlockTime is how long the user has to answer the keyring's own question.
const unlockTime = time.Minute

func run(ctx context.Context, cfg *config.Config, line, input string) (string, error) {
	supervisor := proc.Following(cfg.Environ)
	defer supervisor.Close()
	out, err := supervisor.Run(ctx, proc.Command{Argv: usershell.PlainLine(line), Stdin: strings.NewReader(input)}, unlockTime)
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("`%s`: %s", line, out.Status)
	}
	return strings.TrimSpace(string(out.Stdout)), err
}

func keyFile(cfg *config.Config, profile string) string {
	return filepath.Join(cfg.Dirs.State, "keys", profile+".key")
}

// keep stores a key in the keyring if it can be read back from there, or else in a file, and tells the profile where.
func keep(ctx context.Context, cfg *config.Config, p *provider.Profile, key string, inFile bool) (where string, err error) {
	path := keyFile(cfg, p.Name)
	if k, present := keyringFor(cfg, p.Name, key); present && !inFile {
		_, _ = run(ctx, cfg, k.store, k.input) // reading it back is the test
		if kept, _ := run(ctx, cfg, k.print, ""); kept == key {
			p.KeyCommand = k.print
			return "the system's keyring", removeIfThere(path)
		}
	}
	p.KeyFile = path
	err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), textfile.Write(path, []byte(key+"\n"), 0o600), os.Chmod(path, 0o600))
	return path + ", which only you can read", err
}

// forget deletes a profile's key, if keep stored it.
func forget(ctx context.Context, cfg *config.Config, p provider.Profile) error {
	if k, _ := keyringFor(cfg, p.Name, ""); p.KeyCommand != "" && p.KeyCommand == k.print {
		if _, err := run(ctx, cfg, k.remove, ""); err != nil {
			return fmt.Errorf("the key is still in the keyring: %w", err)
		}
	}
	return removeIfThere(keyFile(cfg, p.Name))
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
