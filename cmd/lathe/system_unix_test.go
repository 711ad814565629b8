//go:build unix

package main

import (
	"os"
	"syscall"
)

func systemVariables(string) []string { return nil }

func systemPath() string { return os.Getenv("PATH") }

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
