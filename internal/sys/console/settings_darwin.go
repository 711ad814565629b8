package console

import "golang.org/x/sys/unix"

const getSettings = unix.TIOCGETA

// LongestLine is how many bytes of a line a terminal keeps, unless its program takes each key. It drops the rest.
const LongestLine = 1023
