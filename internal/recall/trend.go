package recall

import "math"

// A trend is a straight line through the logarithms of some tries' loads, x, and latencies, y.
type trend struct{ n, x, y, xx, xy, yy float64 }

func (t *trend) add(load, latency float64) {
	x, y := math.Log(load), math.Log(latency)
	*t = trend{t.n + 1, t.x + x, t.y + y, t.xx + x*x, t.xy + x*y, t.yy + y*y}
}

// typical returns the geometric means.
func (t *trend) typical() (load, latency float32) {
	return float32(math.Exp(t.x / t.n)), float32(math.Exp(t.y / t.n))
}

// thrashes reports whether latency surely rises faster than the load, so that fewer at once would get more done.
func (t *trend) thrashes() bool {
	const deviations = 2
	xx, xy, yy := t.xx-t.x*t.x/t.n, t.xy-t.x*t.y/t.n, t.yy-t.y*t.y/t.n
	if t.n <= 2 || xx < 1 {
		return false // The load has hardly varied.
	}
	slope := xy / xx
	return slope > 1+deviations*math.Sqrt(max(0, yy-slope*xy)/(t.n-2)/xx)
}
