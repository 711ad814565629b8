package main

import (
	"crypto/rand"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

func main() {
	if env := os.Getenv(envVariable); env != "" {
		comeBack(env)
	}
	self, err := os.Executable()
	check(err)
	dir, err := os.Getwd()
	check(err)
	conn := connect(filepath.Join(filepath.Dir(self), "..", "bridge"))
	out := &sender{encoder: gob.NewEncoder(conn)}
	check(out.send(request{Program: strings.TrimSuffix(filepath.Base(self), ".exe"), Dir: dir, Args: os.Args[1:], Env: os.Environ(), OneStream: oneStream()}))
	go func() {
		_, _ = io.Copy(stream{out, stdin}, os.Stdin) // a missing input is an empty one
		_ = out.send(frame{Stream: stdin})
	}()
	for in := gob.NewDecoder(conn); ; {
		var f frame
		check(in.Decode(&f))
		switch f.Stream {
		case stdout:
			_, _ = os.Stdout.Write(f.Data)
		case stderr:
			_, _ = os.Stderr.Write(f.Data)
		default:
			os.Exit(f.Code)
		}
	}
}

// comeBack runs the Windows program that the arguments name, for a Linux shell.
func comeBack(env string) {
	var entries []string
	check(json.Unmarshal([]byte(env), &entries))
	os.Clearenv()
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // one with no name is of no use
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...) //nolint:noctx // It is waited for.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	check(cmd.Start())
	_ = cmd.Wait() // ProcessState has the outcome
	os.Exit(cmd.ProcessState.ExitCode())
}

func oneStream() bool {
	var names [2][512]byte // each a FILE_NAME_INFO
	for i, file := range []*os.File{os.Stdout, os.Stderr} {
		_ = windows.GetFileInformationByHandleEx(windows.Handle(file.Fd()), windows.FileNameInfo, &names[i][0], uint32(len(names[i])))
	}
	return names[0] == names[1] && names[0][0] != 0
}

// connect starts the Linux half, which proves itself by a token.
func connect(program string) net.Conn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	token := rand.Text()
	_, _, err = syscall.StartProcess(program, []string{program, listener.Addr().String(), token}, &syscall.ProcAttr{Dir: `Z:\`, Files: make([]uintptr, 3)})
	check(err)
	conn, err := listener.Accept()
	check(err)
	proof := make([]byte, len(token))
	if _, err := io.ReadFull(conn, proof); err != nil || string(proof) != token {
		check(errors.New("another program has connected"))
	}
	return conn
}
