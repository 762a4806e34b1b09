// Package httplimit limits how many HTTP requests run at once, and finds the limit
// by itself.
//
// In a server, a [Handler] lets in as many requests as the server handles well, and
// answers the rest with 503:
//
//	err := http.ListenAndServe(addr, &httplimit.Handler{Next: mux})
//
// In a client, a [Transport] sends each server as many requests as it can take, and
// sends a request again if the server answers that it is busy:
//
//	client := &http.Client{Transport: new(httplimit.Transport)}
//
// Both keep their limit in a [stride.Limiter]. It has no maximum unless you give one, and
// passes 256 only on evidence that more at once helps. Both work with HTTP/2,
// [net/http.ResponseController] and [net/http/httputil.ReverseProxy].
//
// # Streams and slow clients
//
// A WebSocket may stay open for hours. Its duration says nothing about the load, and a
// few hundred of them would use up the whole limit. So a request that turns into a
// long-lived stream stops counting against the limit, and nothing limits it from then on.
//
// In a Handler, a request stops counting:
//
//   - when its connection is hijacked, as for a WebSocket;
//   - when a text/event-stream response is first flushed;
//   - within half a second after any other response is flushed with no Content-Length;
//   - when the client is slow, which means that a check, made every half second, finds
//     the handler reading from the client or writing to it.
//
// Waiting for a backend, as in io.Copy(w, backend), is not mistaken for a slow client.
//
// In a Transport, a request stops counting:
//
//   - when the response is 101 Switching Protocols;
//   - when the header of a text/event-stream response of unknown length arrives;
//   - when any other body of unknown length delivers less than 16 KiB in half a second,
//     or has lasted for ten seconds.
//
// If you give the limiter a Max or a fixed size, you probably want it to cap transfers
// too. So they then count until they end, though the limiter still ignores how long they
// take when it chooses the limit. Only a hijacked or switched connection, and a Handler's
// event stream, escape a Max. To cap event streams, such as a language model's, do their work inside
// [stride.Limiter.Do] on a second limiter.
package httplimit
