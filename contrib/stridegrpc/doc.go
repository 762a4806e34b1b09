// Package stridegrpc limits how many gRPC calls run at once, and finds the limit by
// itself. It does for gRPC what package httplimit does for HTTP.
//
// A [Server] lets in as many calls as the server handles well, and refuses the rest:
//
//	limit := new(stridegrpc.Server)
//	server := grpc.NewServer(grpc.ChainUnaryInterceptor(limit.Unary), grpc.ChainStreamInterceptor(limit.Stream))
//
// A [Client] sends each target as many calls as it can take, and sends a refused one
// again if that is safe:
//
//	limit := new(stridegrpc.Client)
//	conn, err := grpc.NewClient(target, credentials,
//		grpc.WithChainUnaryInterceptor(limit.Unary), grpc.WithChainStreamInterceptor(limit.Stream))
//
// Neither needs the other.
//
// # Streams
//
// A stream may stay open for hours. Its duration says nothing about the load, and a few
// hundred of them would use up the whole limit. So a stream waits for its turn like any
// call, and may be refused, but once it is let in it does not count, even against a Max.
// Only unary calls fill the limit. To limit the work that streams do, do each piece of
// it inside [stride.Limiter.Do], which may be on the same Limiter.
package stridegrpc
