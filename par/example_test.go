package par_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/stride-go/stride/par"
)

func ExampleFor() {
	roots := make([]float64, 1_000_000)
	par.For(len(roots), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			roots[i] = math.Sqrt(float64(i))
		}
	})
	fmt.Println(roots[144], roots[250_000])
	// Output: 12 500
}

func ExampleDo() {
	a, b := []int{3, 1, 2}, []string{"y", "x"}
	par.Do(
		func() { par.Sort(a) },
		func() { par.Sort(b) },
	)
	fmt.Println(a, b)
	// Output: [1 2 3] [x y]
}

func ExampleMap() {
	fmt.Println(par.Map([]string{"ant", "bee"}, strings.ToUpper))
	// Output: [ANT BEE]
}

func ExampleFilter() {
	fmt.Println(par.Filter([]int{4, 7, 10, 13}, func(n int) bool { return n%2 == 0 }))
	// Output: [4 10]
}

func ExampleIndexFunc() {
	fmt.Println(par.IndexFunc([]int{5, 3, -1, 8, -4}, func(n int) bool { return n < 0 }))
	// Output: 2
}

func ExampleReduce() {
	words := strings.Fields("to be or not to be")
	counts := par.Reduce(words, func(part []string) map[string]int {
		counts := map[string]int{}
		for _, word := range part {
			counts[word]++
		}
		return counts
	}, func(left, right map[string]int) map[string]int {
		for word, n := range right {
			left[word] += n
		}
		return left
	})
	fmt.Println(counts)
	// Output: map[be:2 not:1 or:1 to:2]
}

func ExampleScan() {
	balance := []int{100, -30, 45, -60}
	par.Scan(balance, func(a, b int) int { return a + b })
	fmt.Println(balance)
	// Output: [100 70 115 55]
}

func ExampleSum() {
	tenths := make([]float32, 1_000_000)
	var loop float32
	for i := range tenths {
		tenths[i] = 0.1
		loop += tenths[i]
	}
	fmt.Println(par.Sum(tenths), loop)
	// Output: 100000 100958.34
}

func ExampleSort() {
	s := []float64{2.5, math.Inf(-1), math.NaN(), -1}
	par.Sort(s)
	fmt.Println(s)
	// Output: [NaN -Inf -1 2.5]
}

func ExampleSortBy() {
	type city struct {
		name   string
		people int
	}
	s := []city{{"Lyon", 520_000}, {"Bern", 135_000}, {"Lisbon", 550_000}}
	par.SortBy(s, func(c city) string { return c.name })
	fmt.Println(s)
	par.SortBy(s, func(c city) int { return -c.people }) // the largest first
	fmt.Println(s)
	// Output:
	// [{Bern 135000} {Lisbon 550000} {Lyon 520000}]
	// [{Lisbon 550000} {Lyon 520000} {Bern 135000}]
}

func ExampleSortFunc() {
	s := []int{2, 9, 4}
	par.SortFunc(s, func(a, b int) int { return cmp.Compare(b, a) })
	fmt.Println(s)
	// Output: [9 4 2]
}

func ExampleSortStableFunc() {
	s := []string{"pear", "fig", "lime", "yam"}
	par.SortStableFunc(s, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	fmt.Println(s)
	// Output: [fig yam pear lime]
}

func ExamplePanicError() {
	defer func() {
		if p, ok := recover().(*par.PanicError); ok {
			fmt.Println(p.Value)
		}
	}()
	par.Map([]int{2, 1, 0}, func(n int) int { return 6 / n })
	// Output: runtime error: integer divide by zero
}
