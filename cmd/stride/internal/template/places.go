package template

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// locate finds the place of each mark. It fails if one is in the script of a further shell.
func (sc *script) locate() (err error) {
	var path []syntax.Node // from the top to the node
	put := func(text string, at place) {
		for _, i := range standInsIn(text) {
			sc.places[i] = at
		}
	}
	syntax.Walk(sc.tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil:
			path = path[:len(path)-1]
			return true
		case *syntax.Comment:
			put(n.Text, place{quoting: quoted})
		case *syntax.SglQuoted:
			switch {
			case evaluated(path): // The mark stays unusable.
			case n.Dollar:
				put(n.Value, place{quoting: escaping})
			default:
				put(n.Value, place{quoting: single})
			}
		case *syntax.ParamExp:
			if number, ok := strings.CutPrefix(n.Param.Value, standInName); ok {
				i, _ := strconv.Atoi(number)
				sc.places[i] = place{quotingIn(path), isArgument(path)}
			}
		case *syntax.CallExpr:
			if p, ok := sc.markInShellCall(n); ok {
				err = fmt.Errorf(`%s is inside the script of a further shell, which would run the item as code: pass it on as in sh -c '... "$1"' sh %[1]s`, p.text)
			}
		}
		path = append(path, n)
		return true
	})
	return err
}

// unquoted returns the text of a word without the quotes at its ends.
func (sc *script) unquoted(w syntax.Node) string {
	return strings.Trim(sc.text[w.Pos().Offset():min(w.End().Offset(), uint(len(sc.text)))], `"'`)
}

func (sc *script) markInShellCall(call *syntax.CallExpr) (part, bool) {
	var args []string
	for _, w := range call.Args {
		args = append(args, sc.unquoted(w))
	}
	if at := findScript(args); at > 0 && standIn.FindString(args[at]) != args[at] {
		for _, i := range standInsIn(args[at]) {
			if sc.marks[i].perItem() {
				return sc.marks[i], true
			}
		}
	}
	return part{}, false
}

func isArgument(path []syntax.Node) bool {
	if q, ok := path[len(path)-1].(*syntax.DblQuoted); ok && len(q.Parts) == 1 {
		path = path[:len(path)-1]
	}
	w, ok := path[len(path)-1].(*syntax.Word)
	if !ok || len(w.Parts) > 1 || slices.ContainsFunc(path, is[*syntax.FuncDecl]) {
		return false
	}
	return is[*syntax.CallExpr](path[len(path)-2]) || is[*syntax.WordIter](path[len(path)-2])
}

func is[T syntax.Node](n syntax.Node) bool {
	_, ok := n.(T)
	return ok
}

// quotingIn returns the quoting inside the last node of path.
func quotingIn(path []syntax.Node) quoting {
	if evaluated(path) {
		return arithmetic
	}
	if is[*syntax.DblQuoted](path[len(path)-1]) {
		return quoted
	}
	if r, ok := path[len(path)-2].(*syntax.Redirect); ok && r.Hdoc == path[len(path)-1] {
		return quoted
	}
	return bare
}

var numericTests = []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}

// evaluated reports whether the shell takes what is inside the last node of path for arithmetic.
func evaluated(path []syntax.Node) bool {
	var inner syntax.Node
	for _, n := range slices.Backward(path) {
		switch n := n.(type) {
		case *syntax.Stmt:
			return false
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			return true
		case *syntax.BinaryTest:
			return slices.Contains(numericTests, n.Op)
		case *syntax.ParamExp:
			if n.Index == inner {
				return true
			}
		case *syntax.Assign:
			if n.Index == inner {
				return true
			}
		case *syntax.ArrayElem:
			if n.Index == inner {
				return true
			}
		}
		inner = n
	}
	return false
}
