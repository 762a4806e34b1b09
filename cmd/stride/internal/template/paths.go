package template

import (
	"os"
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
