package tests

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stride-go/stride"
	"pgregory.net/rapid"
)

var errPoolGaveUp, errPoolForced = errors.New("the caller gave up"), errors.New("shutdown was forced")

// A poolCall is one submission: what the model expects of it, and what was seen.
type poolCall struct {
	id     int
	future bool
	cancel context.CancelCauseFunc
	finish chan struct{} // closed to let the task return
	handle chan *stride.Future[int]

	want, got poolOutcome // got is guarded by poolMachine.mu
	cancelled bool
	awaited   bool
	ctx       context.Context // the task's, once it runs
}

type poolOutcome struct {
	answered bool // Submit, TrySubmit or Async has returned
	answer   error
	starts   int
	settled  bool // the future has a result, and Wait has returned it
	result   error
}

// A poolMachine is a sequential model of a pool, beside the real one. After each
// step the bubble comes to rest, and the two must agree on everything.
type poolMachine struct {
	limiter *stride.Limiter
	pool    *stride.Pool

	limit, buffer            int
	closed, forced           bool
	calls                    []*poolCall
	blocked, queued, running []*poolCall
	results                  map[*poolCall]error // of the futures that have one
	shutdowns                []chan error

	mu sync.Mutex
}

func (m *poolMachine) see(update func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	update()
}

func (m *poolMachine) hasRoom() bool { return len(m.queued)+len(m.running) < m.limit+m.buffer }
func (m *poolMachine) drained() bool { return len(m.queued)+len(m.running) == 0 }

func (m *poolMachine) answer(c *poolCall, err error) {
	c.want.answered = true
	switch {
	case err == nil:
		m.queued = append(m.queued, c)
	case c.future:
		m.results[c] = err
	default:
		c.want.answer = err
	}
}

func poolRemove(list *[]*poolCall, c *poolCall) bool {
	n := len(*list)
	*list = slices.DeleteFunc(*list, func(d *poolCall) bool { return d == c })
	return len(*list) < n
}

// advance makes every move that the pool owes.
func (m *poolMachine) advance() {
	for {
		abandoned := slices.IndexFunc(m.queued, func(c *poolCall) bool { return c.future && c.cancelled })
		switch {
		case abandoned >= 0:
			m.results[m.queued[abandoned]] = errPoolGaveUp
			m.queued = slices.Delete(m.queued, abandoned, abandoned+1)
		case len(m.queued) > 0 && len(m.running) < m.limit:
			c := m.queued[0]
			c.want.starts, m.running, m.queued = 1, append(m.running, c), m.queued[1:]
		case len(m.blocked) > 0 && m.closed:
			m.answer(m.blocked[0], stride.ErrClosed)
			m.blocked = m.blocked[1:]
		case len(m.blocked) > 0 && m.hasRoom():
			m.answer(m.blocked[0], nil)
			m.blocked = m.blocked[1:]
		default:
			return
		}
	}
}

func (m *poolMachine) pick(t *rapid.T, from []*poolCall, fits func(*poolCall) bool) *poolCall {
	from = slices.DeleteFunc(slices.Clone(from), func(c *poolCall) bool { return !fits(c) })
	if len(from) == 0 {
		t.Skip("nothing to pick")
	}
	return from[rapid.IntRange(0, len(from)-1).Draw(t, "which")]
}

func (m *poolMachine) submit(t *rapid.T) {
	how := rapid.SampledFrom([]string{"Submit", "TrySubmit", "Async"}).Draw(t, "how")
	parent, nested := context.Background(), len(m.running) > 0 && rapid.Bool().Draw(t, "nested")
	if nested {
		parent = context.WithoutCancel(m.pick(t, m.running, func(*poolCall) bool { return true }).ctx)
	}
	c := &poolCall{id: len(m.calls), future: how == "Async", finish: make(chan struct{}), handle: make(chan *stride.Future[int], 1)}
	m.calls = append(m.calls, c)
	ctx, cancel := context.WithCancelCause(parent)
	c.cancel = cancel
	task := func(ctx context.Context) error {
		m.see(func() { c.got.starts++; c.ctx = ctx })
		<-c.finish
		return nil
	}
	go func() {
		var err error
		switch how {
		case "Submit":
			err = m.pool.Submit(ctx, task)
		case "TrySubmit":
			err = m.pool.TrySubmit(ctx, task)
		default:
			c.handle <- stride.Async(ctx, m.pool, poolFuture(task))
		}
		m.see(func() { c.got.answered, c.got.answer = true, err })
	}()

	switch {
	case m.forced || m.closed && !nested:
		m.answer(c, stride.ErrClosed)
	case m.hasRoom():
		m.answer(c, nil)
	case how == "TrySubmit":
		m.answer(c, stride.ErrFull)
	case nested:
		m.answer(c, nil)
	default:
		m.blocked = append(m.blocked, c)
	}
}

func (m *poolMachine) finish(t *rapid.T) {
	m.end(m.pick(t, m.running, func(*poolCall) bool { return true }))
}

func (m *poolMachine) end(c *poolCall) {
	close(c.finish)
	poolRemove(&m.running, c)
	m.results[c] = nil
}

func (m *poolMachine) await(t *rapid.T) {
	c := m.pick(t, m.calls, func(c *poolCall) bool { return c.future && c.want.answered && !c.awaited })
	c.awaited = true
	go func() {
		_, err := (<-c.handle).Wait(context.Background())
		m.see(func() { c.got.settled, c.got.result = true, err })
	}()
}

func (m *poolMachine) cancel(t *rapid.T) {
	c := m.pick(t, slices.Concat(m.blocked, m.queued, m.running), func(c *poolCall) bool { return !c.cancelled })
	c.cancelled = true
	c.cancel(errPoolGaveUp)
	if poolRemove(&m.blocked, c) {
		m.answer(c, errPoolGaveUp)
	}
}

func (m *poolMachine) resize(t *rapid.T) {
	m.limit = rapid.IntRange(1, 4).Draw(t, "limit")
	m.limiter.SetBounds(stride.Fixed(m.limit))
}

func (m *poolMachine) shutdown(t *rapid.T) {
	switch rapid.IntRange(0, 9).Draw(t, "shutdown") {
	case 8:
		m.close()
	case 9:
		var want error
		m.closed = true
		if !m.drained() {
			m.forced, want = true, errPoolForced
		}
		if err := m.pool.Shutdown(poolCancelled(errPoolForced)); err != want {
			t.Fatalf("forced Shutdown: got %v, want %v", err, want)
		}
	default:
		t.Skip("most steps should find the pool open")
	}
}

func (m *poolMachine) close() {
	result := make(chan error, 1)
	m.closed, m.shutdowns = true, append(m.shutdowns, result)
	go func() { result <- m.pool.Shutdown(context.Background()) }()
}

func (m *poolMachine) check(t *rapid.T) {
	m.advance()
	synctest.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.calls {
		if c.awaited {
			c.want.result, c.want.settled = m.results[c]
		}
		if c.got != c.want {
			t.Fatalf("call %d: got %+v, want %+v", c.id, c.got, c.want)
		}
	}
	for _, c := range m.running {
		if want := m.forced || c.future && c.cancelled; (c.ctx.Err() != nil) != want {
			t.Fatalf("call %d: its task's context has the error %v; cancelled should be %v", c.id, c.ctx.Err(), want)
		}
	}
	for _, result := range m.shutdowns {
		if returned := len(result) > 0; returned != m.drained() {
			t.Fatalf("Shutdown has returned: %v, with %d running and %d queued", returned, len(m.running), len(m.queued))
		}
	}
	if s := m.pool.Stats(); s.Limit != m.limit || s.Running != len(m.running) || s.Waiting != len(m.queued) {
		t.Fatalf("got %+v, want limit %d, %d running, %d waiting", s, m.limit, len(m.running), len(m.queued))
	}
}

// release ends the bubble's goroutines after a failure, so that rapid can shrink it.
func (m *poolMachine) release() {
	for _, c := range m.calls {
		select {
		case <-c.finish:
		default:
			close(c.finish)
		}
		c.cancel(nil)
	}
	m.close()
}

func TestPoolAgreesWithASequentialModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &poolMachine{
				limit:   rapid.IntRange(1, 3).Draw(t, "limit"),
				buffer:  rapid.IntRange(0, 3).Draw(t, "buffer"),
				results: map[*poolCall]error{},
			}
			m.limiter = stride.NewLimiter(stride.Fixed(m.limit))
			m.pool = stride.NewPool(stride.WithLimiter(m.limiter), stride.Buffer(m.buffer))
			defer m.release()
			t.Repeat(map[string]func(*rapid.T){
				"": m.check, "submit": m.submit, "submit more": m.submit, "finish": m.finish,
				"await": m.await, "cancel": m.cancel, "resize": m.resize, "shutdown": m.shutdown,
			})
			m.close()
			for m.check(t); len(m.running) > 0; m.check(t) {
				m.end(m.running[0])
			}
			if s := m.limiter.Stats(); s.Running != 0 || s.Waiting != 0 {
				t.Fatalf("the limiter is left with %+v", s)
			}
		})
	})
}
