package httplimit

import (
	"math"
	"math/big"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/expect"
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
		expect.Equal(t, c.value, askedWait(http.Header{"Retry-After": {c.value}, "Date": {c.date}}, noon), c.want)
	}
}

// header makes one from lines such as "Name: value".
func header(lines string) http.Header {
	h := http.Header{}
	for line := range strings.Lines(lines) {
		name, value, _ := strings.Cut(line, ":")
		h.Add(name, strings.TrimSpace(value))
	}
	return h
}

func TestWhichResponsesAreRefusals(t *testing.T) {
	for _, c := range []struct {
		status  int
		header  string
		wait    time.Duration
		refused bool
	}{
		{429, "", 0, true},
		{503, "Retry-After: 2", 2 * time.Second, true},
		{529, "", 0, true},
		{403, "Retry-After: 60", time.Minute, true},
		{403, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1772539230\nDate: Tue, 03 Mar 2026 12:00:00 GMT", 30 * time.Second, true},
		{403, "X-RateLimit-Remaining: 10\nX-RateLimit-Reset: 30", 0, false},
		{403, "", 0, false},
		{200, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 30", 0, false},
		{301, "Retry-After: 2", 0, false},
		{500, "Retry-After: 2", 0, false},
	} {
		wait, refused := Refused(&http.Response{StatusCode: c.status, Header: header(c.header)}) // It has no body to read.
		if wait != c.wait || refused != c.refused {
			t.Errorf("%+v: got %v, %v", c, wait, refused)
		}
	}
}

// The Unix time of noon is 1772539200.
var waits = map[string]time.Duration{
	"Retry-After-Ms: 250":                   250 * ms,
	"Retry-After-Ms: 0.5":                   ms / 2,
	"Retry-After-Ms: 250\nRetry-After: 1":   250 * ms,
	"Retry-After-Ms: soon\nRetry-After: 1":  time.Second,
	"Retry-After: 1\nRateLimit: a;r=0;t=9":  time.Second,
	"Retry-After: 0\nX-RateLimit-Reset: 9":  0,
	"Retry-After: -1\nX-RateLimit-Reset: 9": 9 * time.Second,

	`RateLimit: "default";r=0;t=30`:                  30 * time.Second,
	`RateLimit: "default"; t=30; r=0; pk=:YQ==:`:     30 * time.Second,
	`RateLimit: "default";r=5;t=30`:                  0,
	`RateLimit: "default";r=0`:                       0,
	`RateLimit: "day";r=7;t=900, "minute";r=0;t=9`:   9 * time.Second,
	"RateLimit: a;r=0;t=30\nRateLimit: b;r=0;t=9":    30 * time.Second,
	"RateLimit: limit=100, remaining=0, reset=30":    30 * time.Second,
	"RateLimit: limit=100, remaining=1, reset=30":    0,
	"RateLimit: remaining=0, reset=1772539230":       30 * time.Second,
	"RateLimit: a;r=0;t=9\nRateLimit-Reset: 30":      9 * time.Second,
	"RateLimit-Remaining: 0\nRateLimit-Reset: 30":    30 * time.Second,
	"RateLimit-Remaining: 3\nRateLimit-Reset: 30":    0,
	"RateLimit-Reset: 9\nX-RateLimit-Reset: 30":      9 * time.Second,
	"X-RateLimit-Remaining: 3\nX-RateLimit-Reset: 9": 0,

	"X-Ms-Retry-After-Ms: 250\nRetry-After: 1":                                                            250 * ms,
	`RateLimit: "day";a=7;w=900, "minute";a=0;w=30`:                                                       30 * time.Second,
	"X-RateLimit-Reset-Requests: 6m0s\nX-RateLimit-Reset-Tokens: 20ms":                                    6 * time.Minute,
	"X-RateLimit-Remaining-Requests: 5\nX-RateLimit-Reset-Requests: 6m0s\nX-RateLimit-Reset-Tokens: 20ms": 20 * ms,

	"X-RateLimit-Reset: 1.5":                       1500 * ms,
	"X-RateLimit-Reset: 1772539230":                30 * time.Second,
	"X-RateLimit-Reset: 1772539230.5":              30500 * ms,
	"X-RateLimit-Reset: 1772539230000":             30 * time.Second,
	"X-RateLimit-Reset: 2026-03-03T13:00:30+01:00": 30 * time.Second,
	"X-RateLimit-Reset: 1772539100":                0,
	"X-RateLimit-Reset: soon":                      0,
}

func TestTheOtherWaysToAskForAWait(t *testing.T) {
	for lines, want := range waits {
		expect.Equal(t, lines, askedWait(header(lines), noon).Round(time.Microsecond), want)
	}
}

func FuzzRefused(f *testing.F) {
	for lines := range waits {
		f.Add(lines)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		h := header(lines)
		wait, refused := Refused(&http.Response{StatusCode: http.StatusTooManyRequests, Header: h})
		expect.Equal(t, "a refusal with no negative wait", refused && wait >= 0, true)
		expect.Equal(t, "a wait without a digit", wait > 0 && !strings.ContainsAny(lines, "0123456789"), false)
		wait, refused = Refused(&http.Response{StatusCode: http.StatusOK, Header: h})
		expect.Equal(t, "a 200 refused", refused || wait != 0, false)
		h.Set("Retry-After-Ms", "7")
		expect.Equal(t, "beside Retry-After-Ms", askedWait(h, noon), 7*ms)
	})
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
			expect.Equal(t, "a wait from neither a number nor a date", notDate != nil && got > 0 && !strings.Contains(value, "."), false)
		case seconds.Cmp(big.NewInt(86400)) > 0:
			expect.Equal(t, "longer than a day", got > 24*time.Hour, true)
		default:
			expect.Equal(t, "wait", got, time.Duration(seconds.Int64())*time.Second)
		}
	})
}

func TestServicesSayInHeadersWhetherToRetry(t *testing.T) {
	for _, c := range []struct {
		status  int
		lines   string
		refused bool
	}{
		{429, "X-Should-Retry: false", false},
		{503, "X-Should-Retry: False", false},
		{429, "X-Should-Retry: true", true},
		{400, "X-Amzn-ErrorType: ThrottlingException", true},
		{400, "X-Amzn-ErrorType: aws.dynamodb#ProvisionedThroughputExceededException:http://example.test/a#b", true},
		{400, "X-Amzn-ErrorType: ValidationException", false},
		{200, "X-Amzn-ErrorType: SlowDown", false},
	} {
		_, refused := Refused(&http.Response{StatusCode: c.status, Header: header(c.lines)})
		expect.Equal(t, c.lines, refused, c.refused)
	}
}
