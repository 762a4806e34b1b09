module github.com/stride-go/stride/internal/tests

go 1.26.0

require (
	github.com/rogpeppe/go-internal v1.16.0
	github.com/stride-go/stride v0.0.0
	pgregory.net/rapid v1.3.0
)

require (
	golang.org/x/sys v0.37.0 // indirect
	golang.org/x/tools v0.26.0 // indirect
)

replace github.com/stride-go/stride => ../..
