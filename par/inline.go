package par

// Generic code is compiled in the package that uses it. There the compiler can inline
// a function of a third package, such as atomic.Bool.Load, only if that package is
// imported too, or if the function was inlined somewhere in this one. So this uses
// the generic code once. It never runs, and the linker drops it.
//
// Without it, the tightest loops make an extra call for each element, and take up to
// ten times as long.
var _ = func(s []float64, keep func(float64) bool) { Sum(Filter(s, keep)) }
