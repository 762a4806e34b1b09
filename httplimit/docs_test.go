package httplimit

import (
	"testing"

	"github.com/stride-go/stride/internal/doctest"
	"github.com/stride-go/stride/internal/expect"
)

func TestTheManualShowsCodeThatRuns(t *testing.T) {
	expect.Equal(t, "docs/servers.md", doctest.Check("../docs/servers.md", "example_test.go", "../serve/example_test.go"), nil)
}
