package gate

import (
	"context"

	"github.com/stride-go/stride/internal/retry"
)

// An Ambient is what work takes over from the work around it, through its context. It is
// kept under one key, which each task's context answers, so that no search goes through all levels.
type Ambient struct {
	Priority int
	Source   *Source // that the context was given to, if any
	Ceiling  *Cap    // that nested calls share, if any
	Patient  Patient // that runs the task, if any
}

// A Patient is a joining call or a pool, whose tasks' lone tries take its patience.
type Patient interface{ Lend(*retry.Policy) }

// AmbientKey is the key of a context's *Ambient.
type AmbientKey struct{}

// AmbientIn returns the Ambient of ctx.
func AmbientIn(ctx context.Context) Ambient {
	if a, ok := ctx.Value(AmbientKey{}).(*Ambient); ok {
		return *a
	}
	return Ambient{}
}

// Context returns a child of ctx that has a.
func (a Ambient) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, AmbientKey{}, &a)
}
