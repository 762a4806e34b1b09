package httplimit

import (
	"math"
	"math/big"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, time.March, 3, 12, 0, 0, 0, time.UTC)

var retryAfters = []struct {
	value, date string
	want        time.Duration
}{
	{"", "", 0},
	{"0", "", 0},
	{" 007\t", "", 7 * time.Second},
	{"4294967295", "", 4294967295 * time.Second},
	{"18446744073709551617", "", math.MaxInt64},
	{"-5", "", 0},
	{"+5", "", 0},
	{"1.5", "", 1500 * time.Millisecond},
	{"1.5.1", "", 0},
	{".", "", 0},
	{"1e3", "", 0},
	{"5, 5", "", 0},
	{"٣", "", 0},
	{"Tue, 03 Mar 2026 12:00:30 GMT", "", 30 * time.Second},
	{"Tuesday, 03-Mar-26 12:00:30 GMT", "", 30 * time.Second},
	{"Tue Mar  3 12:00:30 2026", "never", 30 * time.Second},
	{"Tue, 03 Mar 2026 11:59:59 GMT", "", 0},
	{"Tue, 03 Mar 2026 09:00:30 GMT", "Tue, 03 Mar 2026 09:00:00 GMT", 30 * time.Second},
	{"Fri, 31 Dec 9999 23:59:59 GMT", "", math.MaxInt64},
}

func TestRetryAfter(t *testing.T) {
	for _, c := range retryAfters {
		equal(t, c.value, askedWait(http.Header{"Retry-After": {c.value}, "Date": {c.date}}, noon), c.want)
	}
}

func FuzzRetryAfter(f *testing.F) {
	for _, c := range retryAfters {
		f.Add(c.value, c.date)
	}
	digits := regexp.MustCompile(`^[0-9]+$`)
	f.Fuzz(func(t *testing.T, value, date string) {
		got := askedWait(http.Header{"Retry-After": {value}, "Date": {date}}, noon)
		value = strings.TrimSpace(value)
		_, notDate := http.ParseTime(value)
		switch seconds, _ := new(big.Int).SetString(value, 10); {
		case got < 0:
			t.Errorf("got %v", got)
		case !digits.MatchString(value):
			equal(t, "a wait from neither a number nor a date", notDate != nil && got > 0 && !strings.Contains(value, "."), false)
		case seconds.Cmp(big.NewInt(86400)) > 0:
			equal(t, "longer than a day", got > 24*time.Hour, true)
		default:
			equal(t, "wait", got, time.Duration(seconds.Int64())*time.Second)
		}
	})
}
