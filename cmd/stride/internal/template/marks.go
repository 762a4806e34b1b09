package template

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// parse splits an argument into text and marks.
func (s Syntax) parse(arg string) (w word, err error) {
	var text strings.Builder // since the last mark
	for i := 0; i < len(arg); {
		if escaped := s.escapedAt(arg[:i], arg[i:]); escaped != "" {
			text.WriteString(escaped)
			i += len(escaped) + len("{}")
			continue
		}
		p, err := s.markAt(arg[:i], arg[i:])
		if err != nil {
			return nil, err
		}
		if p.source == literal {
			text.WriteByte(arg[i])
			i++
			continue
		}
		if text.Len() > 0 {
			w = append(w, part{text: text.String()})
			text.Reset()
		}
		w = append(w, p)
		i += len(p.text)
	}
	if text.Len() > 0 || w == nil {
		w = append(w, part{text: text.String()})
	}
	return w, nil
}

// escapedAt returns {2} if text starts with {{2}}, and so for all that would be a mark or a mistake.
// Other doubled braces stay as they are, as Go's templates need.
func (s Syntax) escapedAt(before, text string) string {
	if !strings.HasPrefix(text, "{{") || strings.HasPrefix(text, s.Item) {
		return ""
	}
	inner := braced(text[1:])
	if inner == "" || !strings.HasPrefix(text[1+len(inner):], "}") || !s.Marks && pathMark.MatchString(inner) {
		return ""
	}
	if p, err := s.markAt(before, inner); p.source == literal && err == nil {
		return ""
	}
	return inner
}

// braced returns the {...} with which text starts, or nothing.
func braced(text string) string {
	if text[0] != '{' {
		return ""
	}
	if perl := perlMark.FindString(text); perl != "" {
		return perl
	}
	if end := strings.IndexAny(text[1:], "{}") + 1; text[end] == '}' {
		return text[:end+1]
	}
	return ""
}

var (
	pathMark = regexp.MustCompile(`^\{(\d*(\.|/|//|/\.)|#)\}$`)
	perlMark = regexp.MustCompile(`^\{\d*=(?s:.*?)=\}`)
	// nameLike is what is taken for a misspelt column. Other text in braces may be a program, or JSON.
	nameLike = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_ -]*[\pL\pN_])?$`)
)

// markAt returns the mark with which text starts, or a literal part if there is none.
// It refuses what looks like a mark and is not, since every item would get the same text.
func (s Syntax) markAt(before, text string) (p part, err error) {
	if strings.HasPrefix(text, s.Item) {
		return part{text: s.Item, source: wholeItem}, nil
	}
	p.text = braced(text)
	if p.text == "" {
		return p, nil
	}
	name := p.text[1 : len(p.text)-1]
	edited := s.Marks && strings.Trim(name, "./") == ""
	switch {
	case strings.HasSuffix(before, "$") && !edited: // ${1} and ${#} are the shell's.
		return p, nil
	case name == "%":
		return p, fmt.Errorf("{%%} is no mark, even with -m: a job finds its slot in $STRIDE_SLOT, as in --shell 'echo $STRIDE_SLOT {}'%s", asText(p))
	case perlMark.MatchString(p.text):
		return p, fmt.Errorf("%s is no mark, since stride runs no Perl: use {.}, {/}, {//} and {/.} with -m, or --shell%s", p.text, asText(p))
	case !s.Marks && pathMark.MatchString(p.text) && len(s.named(name)) == 0:
		if strings.HasSuffix(before, "{") && strings.HasPrefix(text[len(p.text):], "}") {
			return p, nil
		}
		return p, fmt.Errorf("%s needs -m, which turns on {.}, {/}, {//}, {/.} and {#}; for the text itself, give -m and write {%[1]s}", p.text)
	case name == "#":
		p.source = jobNumber
		return p, nil
	}
	for _, e := range edits {
		if rest, ok := strings.CutSuffix(name, e.ending); ok && len(s.named(name)) == 0 {
			name, p.edit = rest, e.edit
			break
		}
	}
	switch {
	case name == "" && p.edit != nil:
		p.source = wholeItem
	case name != "":
		p.source, err = s.column(p, name, before)
	}
	if p.source != literal && p.edit != nil && !s.Marks {
		return p, fmt.Errorf("%s needs -m", p.text)
	}
	return p, err
}

func asText(p part) string { return "; for the text itself, write {" + p.text + "}" }

// column returns the column that a name or number stands for, or literal.
func (s Syntax) column(p part, name, before string) (int, error) {
	number, err := strconv.ParseInt(name, 10, 32)
	isNumber := err == nil
	isName := nameLike.MatchString(name) && !strings.HasSuffix(before, "%") // %{http_code} is curl's.
	named := s.named(name)
	switch {
	case !s.Table && s.Lists == 0:
		if isNumber && number > 0 && (s.startsName(before) || p.edit != nil) {
			return literal, fmt.Errorf("%s needs columns: add --csv or --colsep, or write {} for the whole line%s", p.text, asText(p))
		}
		return literal, nil
	case isNumber && number > 0 && (s.width() == 0 || int(number) <= s.width()):
		return int(number), nil
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return literal, fmt.Errorf("columns %d and %d are both named %q: use {%[1]d} or {%[2]d}", named[0], named[1], name)
	case s.Header && s.Names == nil && isName:
		return 1, nil // for now
	case s.Names != nil && isName:
		return literal, fmt.Errorf("no column {%s}: the first row has %.40q%s", name, s.Names, asText(p))
	case isNumber && s.Lists > 0:
		return literal, fmt.Errorf("no list {%s}: the first is {1}, and the last {%d}%s", name, s.Lists, asText(p))
	case isNumber:
		return literal, fmt.Errorf("no column {%s}: the first is {1}%s", name, asText(p))
	case s.Table && isName && !strings.ContainsAny(name, " -"):
		return literal, fmt.Errorf("%s needs --header, which names the columns%s", p.text, asText(p))
	}
	return literal, nil
}

// startsName reports whether what follows would begin a file's name. Elsewhere, {2} may be a count in a regular expression.
func (s Syntax) startsName(before string) bool {
	if s.Shell != "" {
		before = strings.TrimSuffix(before, `"`)
		before = before[strings.LastIndexAny(before, " <>")+1:]
	}
	return before == "" || strings.HasSuffix(before, "/")
}

// width is the number of columns, or 0 if that is not known.
func (s Syntax) width() int { return max(s.Lists, len(s.Names)) }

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

// words parses an argument. With several lists the whole item is a value of each, as in
// GNU parallel: arguments of their own if the mark stands alone, and else with spaces between.
func (s Syntax) words(arg string) (words []word, err error) {
	w, err := s.parse(arg)
	if len(w) != 1 || w[0].source != wholeItem {
		return []word{s.spaced(w)}, err
	}
	for _, p := range s.spaced(w) {
		if p.source != literal {
			words = append(words, word{p})
		}
	}
	return words, nil
}

// spaced replaces a mark for the whole item by one for each list, with spaces between.
func (s Syntax) spaced(w word) (spaced word) {
	for _, p := range w {
		if p.source != wholeItem || s.Lists < 2 {
			spaced = append(spaced, p)
			continue
		}
		spaced = append(spaced, part{p.text, 1, p.edit})
		for list := 2; list <= s.Lists; list++ {
			spaced = append(spaced, part{text: " "}, part{p.text, list, p.edit})
		}
	}
	return spaced
}
