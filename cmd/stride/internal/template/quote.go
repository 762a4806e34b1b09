package template

import (
	"regexp"
	"slices"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+:,./=-]*$`)

// Quote writes a command line as sh reads it.
func Quote(args []string) string {
	words := slices.Clone(args)
	for i, arg := range args {
		if !plainWord.MatchString(arg) || i == 0 && strings.Contains(arg, "=") {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
