// Package user imports nothing but par, so it can inline only what par passes on.
package user

import "github.com/stride-go/stride/par"

// Use has types of its own, so that the generic code is compiled here.
func Use(s []float32, keep func(float32) bool, op func(a, b float32) float32, key func(float32) float32) {
	par.Map(s, key)
	par.IndexFunc(s, keep)
	par.Scan(s, op)
	par.Sum(par.Filter(s, keep))
	par.Sort(s)
	par.SortBy(s, key)
}
