package template

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// edits are the endings of GNU parallel's marks, each before any that is an ending of it.
var edits = []struct {
	ending string
	edit   func(string) string
}{
	{"//", directory},
	{"/.", func(path string) string { return stem(base(path)) }},
	{"/", base},
	{".", stem},
}

// separators part the elements of a path. Package filepath would also clean it, which spoils a URL.
var separators = "/" + string(os.PathSeparator)

func base(path string) string { return path[strings.LastIndexAny(path, separators)+1:] }

func stem(path string) string {
	if dot := strings.LastIndexByte(path, '.'); dot > strings.LastIndexAny(path, separators) {
		return path[:dot]
	}
	return path
}

func directory(path string) string {
	trimmed := strings.TrimRight(path, separators)
	parent := strings.TrimSuffix(trimmed, base(trimmed))
	switch dir := strings.TrimRight(parent, separators); {
	case dir != "":
		return dir
	case parent != "" || trimmed == "" && path != "":
		return path[:1]
	}
	return "."
}

func (s Syntax) parse(arg string) (parts []part, err error) {
	from := 0 // of the text since the last mark
	for i := 0; i < len(arg); i++ {
		p, n, err := s.markAt(arg[i:], arg[max(i-1, 0)])
		if err != nil {
			return nil, err
		}
		if n == 0 {
			continue
		}
		if i > from {
			parts = append(parts, part{text: arg[from:i]})
		}
		parts, from, i = append(parts, p), i+n, i+n-1
	}
	if from < len(arg) || parts == nil {
		parts = append(parts, part{text: arg[from:]})
	}
	return parts, nil
}

// nameLike is what is taken for a misspelt column. Other text in braces may be a program, or JSON.
var nameLike = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_ -]*[\pL\pN_])?$`)

// markAt returns the mark with which text starts and its length, or 0.
func (s Syntax) markAt(text string, before byte) (part, int, error) {
	if strings.HasPrefix(text, s.Item) {
		return part{source: wholeItem}, len(s.Item), nil
	}
	if text[0] != '{' {
		return part{}, 0, nil
	}
	end := strings.IndexAny(text[1:], "{}") + 1
	if text[end] != '}' {
		return part{}, 0, nil
	}
	name, p := text[1:end], part{}
	if s.Marks && name == "#" {
		return part{source: jobNumber}, end + 1, nil
	}
	for _, e := range edits {
		if rest, ok := strings.CutSuffix(name, e.ending); ok && s.Marks && len(s.named(name)) == 0 {
			name, p.edit = rest, e.edit
			break
		}
	}
	if name == "" && p.edit != nil {
		p.source = wholeItem
		return p, end + 1, nil
	}
	if !s.Columns || name == "" || before == '$' { // ${1} is the shell's.
		return part{}, 0, nil
	}
	number, err := strconv.ParseUint(name, 10, 31)
	switch named := s.named(name); {
	case err == nil && number > 0 && (s.Names == nil || int(number) <= len(s.Names)):
		p.source = int(number)
	case len(named) == 1:
		p.source = named[0]
	case len(named) > 1:
		return p, 0, fmt.Errorf("columns %d and %d are both named %q: use {%[1]d} or {%[2]d}", named[0], named[1], name)
	case s.Names != nil && nameLike.MatchString(name) && before != '%': // %{http_code} is curl's.
		return p, 0, fmt.Errorf("no column {%s}: the first row has %.40q", name, s.Names)
	case err == nil:
		return p, 0, fmt.Errorf("no column {%s}: the first is {1}", name)
	default:
		return p, 0, nil
	}
	return p, end + 1, nil
}

// named returns the columns with a name, in any letter case unless that tells them apart.
func (s Syntax) named(name string) (columns []int) {
	exact := slices.Contains(s.Names, name)
	for i, have := range s.Names {
		if have == name || !exact && strings.EqualFold(strings.TrimSpace(have), name) {
			columns = append(columns, i+1)
		}
	}
	return columns
}

var (
	parallelMark = regexp.MustCompile(`(?:^|[^$])(\{(?:\d*(?:\.|/|//|/\.)|#)\})`)
	namedMark    = regexp.MustCompile(`(?:^|[^$%])(\{\pL[\pL\pN_]*\})`)
	plainWord    = regexp.MustCompile(`^[\w@%+:,./-][\w@%+:,./=-]*$`)
)

// Warnings tell of what looks as if it had a meaning, and stays text. header says whether names will come.
func (s Syntax) Warnings(args []string, header bool) (warnings []string) {
	if m := namedMark.FindStringSubmatch(strings.Join(args, " ")); m != nil && s.Columns && !header && m[1] != s.Item {
		warnings = append(warnings, m[1]+" stays as it is: --header makes it a column")
	}
	if m := parallelMark.FindStringSubmatch(strings.Join(args, " ")); m != nil && !s.Marks && m[1] != s.Item {
		warnings = append(warnings, m[1]+" stays as it is: -m makes it a placeholder")
	}
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, ":::") && strings.Trim(arg, ":+") == "" }); i >= 0 {
		warnings = append(warnings, args[i]+" is passed to the command: items come from standard input, or from -a FILE")
	}
	return warnings
}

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
