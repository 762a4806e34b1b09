package httplimit

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// statusOverloaded is Anthropic's. No RFC defines it.
const statusOverloaded = 529

// Refused reports whether resp means that the server is too busy, and how long the server
// asks the client to wait. It does not read the body. Use it to recognise a busy server
// when you send requests without a [Transport]:
//
//	if wait, refused := httplimit.Refused(resp); refused {
//		return stride.Overloaded(errors.New(resp.Status), wait)
//	}
//
// The statuses 429, 503 and 529 are refusals. So is a 403 with Retry-After or with
// "X-RateLimit-Remaining: 0", which is what GitHub sends, and an error whose X-Amzn-ErrorType is
// one of AWS's for throttling. No response with "X-Should-Retry: false" is a refusal.
//
// The wait comes from the first of these headers that gives one:
//
//   - Retry-After-Ms or Azure's X-Ms-Retry-After-Ms, in milliseconds;
//   - Retry-After, as a date or in seconds, which may have a fraction;
//   - the IETF's RateLimit, where the longest wait among the used-up quotas counts;
//   - RateLimit-Reset or X-RateLimit-Reset, in seconds or as a time, or OpenAI's
//     X-RateLimit-Reset-Requests and X-RateLimit-Reset-Tokens, such as "6m0s". One is ignored if
//     its Remaining header says that some of the quota is left.
//
// A date or time is compared with the response's Date header, if it has one, because the two
// machines' clocks may differ. The wait is 0 if it is missing, malformed or already over.
func Refused(resp *http.Response) (retryAfter time.Duration, refused bool) {
	if !isRefusal(resp.StatusCode, resp.Header) {
		return 0, false
	}
	return askedWait(resp.Header, time.Now()), true
}

func isRefusal(status int, h http.Header) bool {
	switch {
	case status < http.StatusBadRequest, strings.EqualFold(field(h, "X-Should-Retry"), "false"):
		return false
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable, status == statusOverloaded:
		return true
	case status == http.StatusForbidden && (field(h, "Retry-After") != "" || field(h, "X-RateLimit-Remaining") == "0"):
		return true
	}
	// The type may follow "namespace#", and be followed by ":details".
	errorType, _, _ := strings.Cut(field(h, "X-Amzn-ErrorType"), ":")
	return slices.Contains(awsThrottling, errorType[strings.IndexByte(errorType, '#')+1:])
}

// awsThrottling has the types of error that AWS's SDKs take for throttling.
var awsThrottling = []string{
	"BandwidthLimitExceeded", "EC2ThrottledException", "LimitExceededException", "PriorRequestNotComplete",
	"ProvisionedThroughputExceededException", "RequestLimitExceeded", "RequestThrottled", "RequestThrottledException",
	"SlowDown", "ThrottledException", "Throttling", "ThrottlingException", "TooManyRequestsException",
	"TransactionInProgressException",
}

func field(h http.Header, name string) string { return strings.TrimSpace(h.Get(name)) }

// askedWait is never negative, and never overflows.
func askedWait(h http.Header, now time.Time) time.Duration {
	// A time is taken against the response's own Date, because the two clocks may differ by more than the wait.
	if sent, err := http.ParseTime(h.Get("Date")); err == nil {
		now = sent
	}
	for _, name := range []string{"Retry-After-Ms", "X-Ms-Retry-After-Ms"} {
		if d, ok := duration(field(h, name), time.Millisecond); ok {
			return d
		}
	}
	if d, ok := duration(field(h, "Retry-After"), time.Second); ok {
		return d
	}
	if at, err := http.ParseTime(field(h, "Retry-After")); err == nil { // RFC 9110, 10.2.3
		return max(at.Sub(now), 0)
	}
	if d := spentPolicies(strings.Join(h.Values("RateLimit"), ","), now); d > 0 {
		return d
	}
	reset := func(name string) time.Duration {
		if left := field(h, strings.Replace(name, "Reset", "Remaining", 1)); left != "" && left != "0" {
			return 0
		}
		return max(0, untilReset(field(h, name), now))
	}
	return cmp.Or(reset("RateLimit-Reset"), reset("X-RateLimit-Reset"), max(reset("X-RateLimit-Reset-Requests"), reset("X-RateLimit-Reset-Tokens")))
}

// duration reads digits, with or without a fraction.
func duration(text string, unit time.Duration) (time.Duration, bool) {
	if strings.Trim(text, "0123456789.") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(text, 64)
	n *= float64(unit)
	if n >= math.MaxInt64 {
		return math.MaxInt64, true
	}
	return time.Duration(math.Round(n)), err == nil
}

// untilReset reads seconds from now, a Unix time in seconds or milliseconds, a time as in RFC 3339, or a Go duration.
func untilReset(text string, now time.Time) time.Duration {
	const unixTime = 1_000_000_000 * time.Second // As a wait, it would be 31 years.
	for _, unit := range []time.Duration{time.Millisecond, time.Second} {
		if d, ok := duration(text, unit); ok && d >= unixTime {
			return time.Unix(0, int64(d)).Sub(now)
		}
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at.Sub(now)
	}
	if d, err := time.ParseDuration(text); err == nil {
		return d
	}
	d, _ := duration(text, time.Second)
	return d
}

// spentPolicies reads RateLimit, as `"day";a=0;w=30, "minute";a=4;w=9` or, in earlier drafts, with r and t or as
// `limit=100, remaining=0, reset=30`. It returns the longest wait of a policy with nothing left.
func spentPolicies(text string, now time.Time) (longest time.Duration) {
	if !strings.Contains(text, ";") {
		text = strings.ReplaceAll(text, ",", ";")
	}
	for policy := range strings.SplitSeq(text, ",") {
		spent, wait := false, time.Duration(0)
		for parameter := range strings.SplitSeq(policy, ";") {
			switch name, value, _ := strings.Cut(strings.TrimSpace(parameter), "="); name {
			case "a", "r", "remaining":
				spent = value == "0"
			case "w", "t", "reset":
				wait = untilReset(value, now)
			}
		}
		if spent {
			longest = max(longest, wait)
		}
	}
	return longest
}
