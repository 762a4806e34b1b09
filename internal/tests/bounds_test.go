package tests

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/stride-go/stride"
)

var readableBounds = map[string]stride.Bounds{
	"auto": {}, " AUTO\r\n": {}, "0": {}, "8": {Min: 8, Max: 8}, "008": {Min: 8, Max: 8},
	"4..64": {Min: 4, Max: 64}, "\t4 .. 64 ": {Min: 4, Max: 64}, "4..": {Min: 4}, "..64": {Max: 64}, "5..5": {Min: 5, Max: 5},
}

// unreadableBounds has a part of the message for each text.
var unreadableBounds = map[string]string{
	"": "want auto", "..": "want auto", "-1": "want auto", "4...8": "want auto", "1..2..3": "want auto",
	"4-8": "want auto", "1.5": "want auto", "0x10": "want auto", "auto..8": "want auto", "1 2": "want auto",
	"8..4": "Min 8, is above Max 4", "9223372036854775808": "too large", strings.Repeat("9", 1<<16): "too large",
}

func TestSetReadsEveryForm(t *testing.T) {
	for text, want := range readableBounds {
		b := stride.Fixed(99)
		wantErr(t, b.Set(text), nil)
		wantEqual(t, text, b, want)
	}
}

func TestSetSaysBrieflyWhatIsWrong(t *testing.T) {
	for text, want := range unreadableBounds {
		err := new(stride.Bounds).Set(text)
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 200 {
			t.Errorf("Set(%.40q): %.300v, want %q", text, err, want)
		}
	}
}

func FuzzBoundsSet(f *testing.F) {
	for text := range readableBounds {
		f.Add(text)
	}
	for text := range unreadableBounds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		before := stride.Bounds{Min: 3, Max: 99}
		b := before
		if b.Set(text) != nil {
			wantEqual(t, "bounds after an error", b, before)
			return
		}
		var again, padded stride.Bounds
		wantErr(t, again.Set(b.String()), nil)
		wantEqual(t, "bounds from their own text", again, b)
		wantErr(t, padded.Set(" "+strings.ToUpper(text)+"\n"), nil)
		wantEqual(t, "bounds from padded capitals", padded, b)
		if limit := stride.NewLimiter(b).Stats().Limit; limit < max(b.Min, 1) || b.Max > 0 && limit > b.Max {
			t.Errorf("the limit %d is outside %v", limit, b)
		}
	})
}

func TestBoundsIsAFlag(t *testing.T) {
	var b stride.Bounds
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.Var(&b, "j", "")
	wantErr(t, flags.Parse([]string{"-j", "2.."}), nil)
	wantEqual(t, "bounds", b, stride.Bounds{Min: 2})
	wantEqual(t, "default", flags.Lookup("j").DefValue, "auto")
	wantEqual(t, "Type", b.Type(), "bounds")
}

func TestBoundsIsAFieldOfAConfigurationFile(t *testing.T) {
	all := []stride.Bounds{{}, {}, {}, {}, stride.Fixed(3)}
	wantErr(t, json.Unmarshal([]byte(`[8, "Auto", "4..\u00364", "..2", null]`), &all), nil)
	text, err := json.Marshal(all)
	wantErr(t, err, nil)
	wantEqual(t, "JSON", string(text), `["8","auto","4..64","..2","3"]`)

	var b stride.Bounds
	wantErr(t, b.UnmarshalText([]byte("7..")), nil)
	wantEqual(t, "bounds from text", b, stride.Bounds{Min: 7})
	for _, bad := range []string{`-1`, `1.5`, `true`, `[1]`, `{"Min":1}`, `"9..2"`, `"8`} {
		wantEqual(t, bad+" is refused", b.UnmarshalJSON([]byte(bad)) != nil, true)
	}
	_, err = stride.Bounds{Min: -1}.MarshalText()
	wantEqual(t, "impossible bounds are not written", err != nil, true)
}
