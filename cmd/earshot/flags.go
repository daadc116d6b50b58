package main

import (
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/refusal"
)

// seconds is a flag that takes seconds, as the tools do, or a duration such as 2m.
type seconds time.Duration

func (s *seconds) Type() string { return "seconds" }
func (s *seconds) String() string {
	return strconv.FormatFloat(time.Duration(*s).Seconds(), 'f', -1, 64)
}

func (s *seconds) Set(written string) error {
	duration, ok := parseSpan(withSeconds(written))
	if !ok {
		return refusal.Errorf("give seconds, such as 30, or a duration, such as 2m")
	}
	*s = seconds(duration)
	return nil
}

// count is a flag that takes a whole number, zero or more.
type count int

func (c *count) Type() string   { return "N" }
func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (c *count) Set(written string) error {
	n, err := strconv.Atoi(strings.TrimSpace(written))
	if err != nil || n < 0 {
		return refusal.Errorf("give a whole number, zero or more")
	}
	*c = count(n)
	return nil
}
