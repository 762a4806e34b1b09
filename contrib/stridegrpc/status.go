package stridegrpc

import (
	"math"
	"strconv"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// These are the keys in the trailer of a refusal.
const (
	// pushbackKey has the wait in milliseconds, as gRFC A6 defines it.
	pushbackKey = "grpc-retry-pushback-ms"
	// unservedKey has the method whose handler did not run. With the name, a handler that
	// passes on the trailer of a call of its own does not say so of itself.
	unservedKey = "stride-unserved"
)

// serversFault reports whether code is like an HTTP status of 5xx. Unimplemented is not: the client chose the method.
func serversFault(code codes.Code) bool {
	switch code {
	case codes.Unknown, codes.DeadlineExceeded, codes.Internal, codes.Unavailable, codes.DataLoss:
		return true
	}
	return false
}

// Refused reports whether a call's error and trailer mean that the server is busy, and
// how long it asks the client to wait. The wait comes from the trailer's
// grpc-retry-pushback-ms, or else from a google.rpc.RetryInfo in the status. It is 0 if
// there is neither.
//
// The code Unavailable is a refusal. ResourceExhausted is one only if it comes with a
// wait, since gRPC also uses it for a message that is too large.
func Refused(err error, trailer metadata.MD) (retryAfter time.Duration, refused bool) {
	s := status.Convert(err)
	if s.Code() != codes.Unavailable && s.Code() != codes.ResourceExhausted {
		return 0, false
	}
	if wait, ok := pushback(trailer); ok {
		return wait, true
	}
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return max(info.GetRetryDelay().AsDuration(), 0), true
		}
	}
	return 0, s.Code() == codes.Unavailable
}

// pushback returns the trailer's wait, if it has a valid one.
func pushback(trailer metadata.MD) (wait time.Duration, ok bool) {
	values := trailer[pushbackKey]
	if len(values) != 1 {
		return 0, false
	}
	ms, err := strconv.ParseInt(values[0], 10, 64)
	if err != nil || ms < 0 {
		return 0, false
	}
	return min(time.Duration(ms), math.MaxInt64/time.Millisecond) * time.Millisecond, true
}

// forbidsRetry follows gRFC A6 and grpc-go, for which any pushback but a valid one means "do not retry".
func forbidsRetry(trailer metadata.MD) bool {
	_, ok := pushback(trailer)
	return !ok && len(trailer[pushbackKey]) > 0
}
