module github.com/stride-go/stride

go 1.26.0

// Importers cannot go below these versions, so each is the oldest that works.
// What only tests need belongs in internal/tests/go.mod.
require (
	github.com/guptarohit/asciigraph v0.8.1
	github.com/spf13/cobra v1.7.0
	golang.org/x/sys v0.37.0
	golang.org/x/term v0.8.0
	golang.org/x/text v0.3.8
	mvdan.cc/sh/v3 v3.7.0
)

require (
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/spf13/pflag v1.0.7 // indirect
)
