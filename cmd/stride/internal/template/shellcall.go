package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file refuses the two usual mistakes in a command that calls a shell itself, as sh -c SCRIPT.

// bourneShells read the language of sh.
var bourneShells = []string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}

var otherShells = []string{"fish", "csh", "tcsh"}

func programName(path string) string { return strings.TrimSuffix(base(path), ".exe") }

// IsShell reports whether a program is a known shell.
func IsShell(path string) bool {
	return slices.Contains(bourneShells, programName(path)) || slices.Contains(otherShells, programName(path))
}

// findScript returns the position of the script that args give to a shell's -c, or 0.
// The shell need not come first, since env, nice or sudo may start it.
func findScript(args []string) int {
	for i, arg := range args {
		if !IsShell(arg) {
			continue
		}
		hasC := false
		for i++; i < len(args) && len(args[i]) > 1 && strings.ContainsAny(args[i][:1], "-+"); i++ {
			option := args[i]
			if strings.HasPrefix(option, "--") {
				continue
			}
			hasC = hasC || strings.Contains(option, "c")
			if strings.ContainsAny(option, "oO") { // as in -euo pipefail
				i++
			}
		}
		if hasC && i < len(args) {
			return i
		}
	}
	return 0
}

func (t *Template) checkShellCall(s Syntax) error {
	args := make([]string, len(t.words))
	for i, w := range t.words {
		args[i] = w.String()
	}
	at := findScript(args)
	if at == 0 {
		return nil
	}
	script, rest := t.words[at], t.words[at+1:]
	if i := slices.IndexFunc(script, part.perItem); i >= 0 && len(script) > 1 { // A mark alone says that the items are scripts.
		return fmt.Errorf("%s is inside a shell's script, which would run the item as code: leave out the shell and its -c, and give the script to --shell", script[i].text)
	}

	itemIsZero := len(rest) == 0 && t.appended && !s.NoItem ||
		len(rest) > 0 && rest[0].perItem() && !slices.Contains(args[at+2:], args[at+1])
	if !itemIsZero {
		return nil
	}
	tree, err := parseShell(args[at], syntax.LangBash)
	usesZero, usesRest := false, strings.Contains(args[at], "$1") || strings.Contains(args[at], "$@") // for a dialect that the parser lacks
	if err == nil {
		usesZero, usesRest = parameters(tree)
	}
	moreFollow := len(rest) > 1 || s.Several || len(rest) == 0 && (s.Table || s.Lists > 1)
	if usesRest && (!usesZero || !moreFollow) {
		return errors.New(`the script uses $1 or $@, but the item would be $0: put the word sh after the script, or use --shell`)
	}
	return nil
}

func parseShell(script string, language syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
}

// parameters reports whether a script uses its $0, and any of its other arguments.
func parameters(tree syntax.Node) (zero, rest bool) {
	replaced := false // by set --
	syntax.Walk(tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.FuncDecl: // which has arguments of its own
			return false
		case *syntax.CallExpr:
			if len(n.Args) > 1 && n.Args[0].Lit() == "set" && n.Args[1].Lit() == "--" {
				for _, w := range n.Args {
					z, r := parameters(w)
					zero, rest = zero || z, rest || r && !replaced
				}
				replaced = true
			}
		case *syntax.WordIter:
			rest = rest || !replaced && !n.InPos.IsValid() // for x; do
		case *syntax.ParamExp:
			zero = zero || n.Param.Value == "0"
			rest = rest || !replaced && strings.ContainsAny(n.Param.Value[:1], "123456789@*")
		}
		return true
	})
	return zero, rest
}
