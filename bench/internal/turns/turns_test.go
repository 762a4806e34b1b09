package turns

import "testing"

func TestEachContestantGoesFirstInTurn(t *testing.T) {
	for round, want := range map[string]string{"": "abc", "0": "abc", "1": "bca", "2": "cab", "3": "abc", "-1": "abc"} {
		t.Setenv(Env, round)
		given := []byte("abc")
		if got := string(Order(given)); got != want || string(given) != "abc" {
			t.Errorf("round %q: got %s and left %s, want %s", round, got, given, want)
		}
		if got := Order([]byte{}); len(got) != 0 {
			t.Errorf("round %q: got %v from nothing", round, got)
		}
	}
}
