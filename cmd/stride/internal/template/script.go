package template

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file is --shell. The script is the same for every job. It begins by copying its arguments
// to variables, which functions and shift do not hide, and each mark becomes a reference to one:
//
//	gzip < {} > "{.}.gz"
//	stride_1=$1 stride_2=$2; gzip < "${stride_1}" > "${stride_2}.gz"
//
// To learn how a mark is quoted, the script is parsed with a stand-in for each.

// UsualShell is what --shell means without a value. It gives way to bash for an exported function.
const UsualShell = "sh"

const standInName = "stride_mark_"

var standIn = regexp.MustCompile(`\$\{` + standInName + `(\d+)\}`)

// A quoting is what surrounds a mark.
type quoting int

const (
	unusable   quoting = iota // the shell would not expand a variable there
	bare                      // outside of quotes
	quoted                    // in double quotes, a here-document or a comment
	single                    // in '...'
	escaping                  // in $'...'
	arithmetic                // where the shell evaluates the text
)

// references gives for each quoting the way to write a variable so that its text stays whole.
var references = map[quoting]string{
	bare: `"${%s}"`, quoted: `${%s}`, single: `'"${%s}"'`, escaping: `'"${%s}"$'`, arithmetic: `${%s}`,
}

// A place is where a mark stands.
type place struct {
	quoting  quoting
	argument bool // it is a whole argument of a command, outside any function
}

// A script is a parsed script, in which stand-in i is for marks[i].
type script struct {
	text   string
	tree   *syntax.File
	marks  []part
	places []place
}

func parseScript(args []string, s Syntax) (*Template, error) {
	if !slices.Contains(bourneShells, programName(s.Shell)) {
		return nil, fmt.Errorf("--shell takes one of %s", strings.Join(bourneShells, ", "))
	}
	if findScript(args) > 0 {
		return nil, errors.New("--shell starts the shell itself: leave out the shell and its -c")
	}
	text := strings.Join(args, " ")
	if strings.Contains(text, standInName) {
		return nil, fmt.Errorf("the script cannot use a name with %s, which stride needs", standInName)
	}
	w, err := s.parse(text)
	if err != nil {
		return nil, err
	}
	w = s.spaced(w)
	sc, err := readScript(w, &s)
	if err != nil {
		return nil, err
	}
	_, usesArguments := parameters(sc.tree)
	t := &Template{appended: usesArguments || s.Several || !w.perItem()}
	body, values, err := sc.refer(t, s)
	if err != nil {
		return nil, err
	}
	if !usesArguments && !w.perItem() && !s.NoItem {
		body = strings.TrimRight(body, " \t\n")
		if !takesArgument(body) {
			return nil, fmt.Errorf("the script has no %s, and does not end in a command that could take the item", s.Item)
		}
		body += ` "$@"`
	}
	for _, text := range []string{s.Shell, "-c", prologue(len(values), t.appended) + body, programName(s.Shell)} {
		t.words = append(t.words, word{{text: text}})
	}
	for _, p := range values {
		t.words = append(t.words, word{p})
	}
	return t, nil
}

func variable(i int) string { return "stride_" + strconv.Itoa(i+1) }

func prologue(values int, itemsFollow bool) string {
	if values == 0 {
		return ""
	}
	var copies []string
	for i := range values {
		copies = append(copies, fmt.Sprintf("%s=${%d}", variable(i), i+1))
	}
	if itemsFollow {
		return fmt.Sprintf("%s; shift %d; ", strings.Join(copies, " "), values)
	}
	return strings.Join(copies, " ") + "; "
}

// readScript parses w, and settles which shell is to run it.
func readScript(w word, s *Syntax) (sc *script, err error) {
	sc = new(script)
	for _, p := range w {
		if p.source == literal {
			sc.text += p.text
			continue
		}
		sc.text += fmt.Sprintf("${%s%d}", standInName, len(sc.marks))
		sc.marks = append(sc.marks, p)
	}
	sc.tree, err = parseShell(sc.text, syntax.LangBash)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script: %s", standIn.ReplaceAllString(err.Error(), s.Item))
	}
	if s.Shell == UsualShell && callsExportedFunction(sc.text) {
		s.Shell = "bash"
	}
	if name := programName(s.Shell); name == "sh" || name == "dash" {
		// Some of bash's forms are no error to sh, which takes &> to start a job and empty a file.
		if _, err := parseShell(sc.text, syntax.LangPOSIX); err != nil || hasBashForm(sc.tree) {
			return nil, errors.New("the script uses a form that bash has and sh lacks: give --shell=bash")
		}
	}
	sc.places = make([]place, len(sc.marks))
	return sc, sc.locate()
}

// IsExportedFunction reports whether bash has put a function of that name in the environment.
func IsExportedFunction(name string) bool { return os.Getenv("BASH_FUNC_"+name+"%%") != "" }

var commandName = regexp.MustCompile(`[\w:.-]+`)

func callsExportedFunction(script string) bool {
	return slices.ContainsFunc(commandName.FindAllString(script, -1), IsExportedFunction)
}

func hasBashForm(tree *syntax.File) (found bool) {
	syntax.Walk(tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.TestClause, *syntax.ArithmCmd:
			found = true
		case *syntax.SglQuoted:
			found = found || n.Dollar
		case *syntax.Redirect:
			found = found || n.Op == syntax.RdrAll || n.Op == syntax.AppAll
		}
		return !found
	})
	return found
}

// refer returns the script with a reference for each mark, and what its variables stand for.
func (sc *script) refer(t *Template, s Syntax) (body string, values []part, err error) {
	body = standIn.ReplaceAllStringFunc(sc.text, func(text string) string {
		i := standInsIn(text)[0]
		p, at := sc.marks[i], sc.places[i]
		switch {
		case at.quoting == unusable:
			err = fmt.Errorf("%s stands where the shell would not expand it: set a variable first, as in x=%[1]s%s", p.text, asText(p))
			return ""
		case s.Several && p.perItem():
			if p.source != wholeItem || p.edit != nil || !at.argument {
				err = fmt.Errorf(`with several items for each job, a script can use only %s as a whole argument, or "$@"`, s.Item)
			}
			if at.quoting == quoted {
				return `$@`
			}
			return `"$@"`
		case at.quoting == arithmetic:
			t.numbers = append(t.numbers, p)
		}
		n := slices.IndexFunc(values, func(v part) bool { return v.text == p.text && v.source == p.source })
		if n < 0 {
			n, values = len(values), append(values, p)
		}
		return fmt.Sprintf(references[at.quoting], variable(n))
	})
	return body, values, err
}

func standInsIn(text string) (numbers []int) {
	for _, m := range standIn.FindAllStringSubmatch(text, -1) {
		i, _ := strconv.Atoi(m[1])
		numbers = append(numbers, i)
	}
	return numbers
}

// takesArgument reports whether a word after the script would be an argument, and not a command of its own.
func takesArgument(script string) (ok bool) {
	const probe = "stride_probe"
	tree, err := parseShell(script+" "+probe, syntax.LangBash)
	if err != nil {
		return false
	}
	syntax.Walk(tree, func(n syntax.Node) bool {
		if call, isCall := n.(*syntax.CallExpr); isCall && len(call.Args) > 1 {
			ok = ok || call.Args[len(call.Args)-1].Lit() == probe
		}
		return !ok
	})
	return ok
}
