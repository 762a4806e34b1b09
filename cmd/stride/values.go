package main

import (
	"errors"
	"math"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/child"
)

// A value is a flag whose errors are in a user's words, where pflag's would be in Go's.
type value[T any] struct {
	to    *T
	kind  string
	parse func(string) (T, error)
}

func (v value[T]) Set(text string) (err error) {
	*v.to, err = v.parse(text)
	return err
}

func (v value[T]) Type() string { return v.kind }

func (value[T]) String() string { return "" }

func number(to *int) value[int] { return value[int]{to, "int", parseNumber} }

func parseNumber(text string) (int, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 0, 0)
	if errors.Is(err, strconv.ErrRange) {
		return 0, errors.New("the number is too large")
	} else if err != nil {
		return 0, errors.New("want a whole number")
	}
	return int(n), nil
}

func duration(to *time.Duration) value[time.Duration] {
	return value[time.Duration]{to, "duration", func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(strings.ToLower(text))
		if err != nil {
			return 0, errors.New("want a time with its unit, such as 500ms, 30s or 1h30m")
		}
		return d, nil
	}}
}

func isStatus(code int) bool { return code >= 0 && (code <= 255 || runtime.GOOS == "windows") }

// statuses adds to the list each time that the flag is given.
func statuses(to *child.Statuses) value[child.Statuses] {
	return value[child.Statuses]{to, "list", func(text string) (child.Statuses, error) {
		all := *to
		for word := range strings.SplitSeq(text, ",") {
			code, err := parseNumber(word)
			if err != nil || !isStatus(code) {
				return nil, errors.New("want statuses from 0 to 255, such as 0,1")
			}
			all = append(all, code)
		}
		return all, nil
	}}
}

func pattern(to **regexp.Regexp) value[*regexp.Regexp] {
	return value[*regexp.Regexp]{to, "RE", func(text string) (*regexp.Regexp, error) {
		if text == "" {
			return nil, errors.New("want a regular expression, such as 'error: (429|503)'")
		}
		if *to != nil { // The flag is given again.
			text = "(?:" + (*to).String() + ")|(?:" + text + ")"
		}
		return regexp.Compile(text)
	}}
}

// jobs takes what [stride.Bounds.Set] does, and a share of the cores such as 50%.
func jobs(to *stride.Bounds) value[stride.Bounds] {
	return value[stride.Bounds]{to, "bounds", func(text string) (b stride.Bounds, err error) {
		share, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
		if !isShare {
			err = b.Set(text)
			return b, err
		}
		percent, err := strconv.ParseUint(share, 10, 16)
		if err != nil || percent == 0 {
			return b, errors.New("want a share of the cores, such as 50% or 200%")
		}
		runtime.SetDefaultGOMAXPROCS() // The variable is meant for the jobs.
		return stride.Fixed(max(1, runtime.GOMAXPROCS(0)*int(percent)/100)), nil
	}}
}

var sizeForm = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?$`)

func parseSize(text string) (int, error) {
	if m := sizeForm.FindStringSubmatch(strings.ToLower(text)); m != nil {
		n, _ := strconv.ParseFloat(m[1], 64)
		n *= map[string]float64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[m[2]]
		if n >= 1 && n <= 1<<30 {
			return int(n), nil
		}
	}
	return 0, errors.New("want a size of up to 1G, such as 64K or 1M")
}

var unitWords = strings.NewReplacer(
	"seconds", "s", "second", "s", "secs", "s", "sec", "s",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"hours", "h", "hour", "h", "hr", "h", " ", "",
)

// parseRate returns the time between two starts.
func parseRate(text string) (time.Duration, error) {
	count, period, ok := strings.Cut(unitWords.Replace(strings.ToLower(text)), "/")
	if !ok {
		period = "s"
	}
	n, _ := strconv.ParseFloat(count, 64)
	d, err := time.ParseDuration(period)
	if err != nil {
		d, _ = time.ParseDuration("1" + period)
	}
	if gap := float64(d) / n; n > 0 && gap > 0 && gap < math.MaxInt64/2 {
		return time.Duration(gap), nil
	}
	return 0, errors.New("want starts in a time, such as 10/s, 100/min or 5/10s")
}

func parseSeparator(text string) (rune, error) {
	if text == `\t` || strings.EqualFold(text, "tab") {
		return '\t', nil
	}
	if len(text) == 2 && text[0] == '\\' && regexp.QuoteMeta(text[1:]) == text { // GNU parallel takes a regular expression, as in '\|'.
		text = text[1:]
	}
	if r := []rune(text); len(r) == 1 && !strings.ContainsAny(text, "\"\r\n\ufffd") {
		return r[0], nil
	}
	return 0, errors.New(`want one character other than a quote, such as ";" or "\t"`)
}

// switchError is how pflag tells of a value given to a flag that takes none.
var switchError = regexp.MustCompile(`strconv\.ParseBool: .*`)

func plainFlagError(err error) error {
	return errors.New(switchError.ReplaceAllString(err.Error(), "it takes no value"))
}
