package shape

import (
	"context"
	"math"
	"slices"

	"github.com/stride-go/stride/internal/engine"
)

// A plan is the items of a Graph, and which waits on which.
type plan[T comparable] struct {
	nodes []node[T]
	users []int // of each node in turn; see usersOf
}

type node[T any] struct {
	item   T
	traits engine.Traits
	chain  int64 // the weight of the longest chain that waits on it, itself included

	needs, users struct{ from, to int }
	missing      int  // needs that have not succeeded; a repeated one is also repeated among the users
	seen, on     bool // it has been explored, or is on the path to the node that is being
	settled      bool // it has been queued or skipped
}

func (p *plan[T]) usersOf(i int) []int { return p.users[p.nodes[i].users.from:p.nodes[i].users.to] }

// draw finds all that the roots need, and reports whether it got through. It stops at a cycle, or when ctx is done.
func (p *plan[T]) draw(ctx context.Context, roots []T, needs func(T) []T, describe func(T) engine.Traits) (cycle []T, whole bool) {
	numbers := make(map[T]int, len(roots))
	number := func(item T) int {
		i, known := numbers[item]
		if !known {
			i, numbers[item], p.nodes = len(p.nodes), len(p.nodes), append(p.nodes, node[T]{item: item})
		}
		return i
	}
	for _, root := range roots {
		number(root)
	}

	// A depth-first search, with a path of its own so that a long chain overflows no stack.
	type step struct{ node, next int }
	var edges, order []int
	var path []step
	for root := range len(p.nodes) {
		for visit := root; !p.nodes[visit].seen || len(path) > 0; {
			if !p.nodes[visit].seen {
				if ctx.Err() != nil {
					return nil, false
				}
				from := len(edges)
				for _, need := range needs(p.nodes[visit].item) {
					edges = append(edges, number(need))
				}
				n := &p.nodes[visit]
				n.seen, n.on, n.needs.from, n.needs.to, n.missing = true, true, from, len(edges), len(edges)-from
				path = append(path, step{visit, from})
			}
			last := &path[len(path)-1]
			if n := &p.nodes[last.node]; last.next == n.needs.to {
				n.on, order, path = false, append(order, last.node), path[:len(path)-1]
				continue
			}
			visit, last.next = edges[last.next], last.next+1
			if p.nodes[visit].on {
				for _, s := range path[slices.IndexFunc(path, func(s step) bool { return s.node == visit }):] {
					cycle = append(cycle, p.nodes[s.node].item)
				}
				return cycle, false
			}
		}
	}
	p.link(edges)
	p.weigh(order, describe)
	return nil, true
}

// link turns the needs around.
func (p *plan[T]) link(edges []int) {
	for _, need := range edges {
		p.nodes[need].users.to++
	}
	end := 0
	for i := range p.nodes {
		users := &p.nodes[i].users
		users.from, users.to, end = end, end, end+users.to
	}
	p.users = make([]int, len(edges))
	for i := range p.nodes {
		for _, need := range edges[p.nodes[i].needs.from:p.nodes[i].needs.to] {
			users := &p.nodes[need].users
			p.users[users.to], users.to = i, users.to+1
		}
	}
}

// weigh finds the chains. order has each node after its needs.
func (p *plan[T]) weigh(order []int, describe func(T) engine.Traits) {
	for _, i := range slices.Backward(order) {
		n := &p.nodes[i]
		if describe != nil {
			n.traits = describe(n.item)
		}
		for _, user := range p.usersOf(i) {
			n.chain = max(n.chain, p.nodes[user].chain)
		}
		n.chain += min(max(n.traits.Size, 1), math.MaxInt64-n.chain)
	}
}
