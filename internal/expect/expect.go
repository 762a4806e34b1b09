// Package expect has the comparison that the tests of several packages share.
package expect

import "testing"

// Equal fails the test, and lets it go on, if got differs from want.
func Equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
