package main

import (
	"testing"

	"github.com/stride-go/stride/internal/doctest"
	"github.com/stride-go/stride/internal/expect"
)

func TestTheManualShowsCodeThatRuns(t *testing.T) {
	err := doctest.Check("../../docs/services.md", "main.go", "../../example_services_test.go",
		"../../httplimit/example_services_test.go", "../../contrib/stridegrpc/example_test.go")
	expect.Equal(t, "docs/services.md", err, nil)
}
