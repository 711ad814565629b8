// Package wording puts numbers and lists into English, for the user and the model alike.
package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Count words a number of things: "1 line", "2 matches".
func Count(n int, noun string) string {
	if n != 1 && strings.HasSuffix(noun, "ch") {
		noun += "es"
	} else if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// List names at most so many items, and counts the rest: "a, b and 3 more".
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Lines joins at most so many lines, and counts the rest on a line of its own.
func Lines(lines []string, most int) string {
	if len(lines) <= most {
		return strings.Join(lines, "\n")
	}
	return fmt.Sprintf("%s\nand %d more", strings.Join(lines[:most], "\n"), len(lines)-most)
}

// Grouped writes a number with commas between its thousands.
func Grouped(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// FairShare is the most that each of these sizes may keep for all of them to fit in room.
func FairShare(sizes []int, room int) int {
	largest := 0
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		share := room / (len(sizes) - i)
		if size > share {
			return share
		}
		room -= size
		largest = size
	}
	return largest
}

// Once gives a tell that passes each text on only the first time. It is safe for concurrent use.
func Once(tell func(string)) func(string) {
	var told sync.Map
	return func(text string) {
		if _, repeated := told.LoadOrStore(text, true); !repeated {
			tell(text)
		}
	}
}
