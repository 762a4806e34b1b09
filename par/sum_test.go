package par

import (
	"math"
	"math/big"
	"runtime"
	"slices"
	"testing"

	"github.com/stride-go/stride/par/internal/testkit"
)

func loopSum[E Number](s []E) (total E) {
	for _, x := range s {
		total += x
	}
	return total
}

func checkIntSum[E integer](t *testing.T, raw []byte, skip int) {
	s := testkit.Elements[E](raw, skip)
	if got, want := Sum(s), loopSum(s); got != want {
		t.Fatalf("%T, %d elements from %d: got %d, want %d", s, len(s), skip, got, want)
	}
}

// definedSum adds in the order that Sum promises to keep, in the plainest way.
func definedSum[E float](s []E) E {
	wide := testkit.Generate(len(s), func(i int) float64 { return float64(s[i]) })
	total := 0.0
	for block := range slices.Chunk(wide, 8192) {
		var lane [16]float64
		whole := len(block) / 16 * 16
		for i, x := range block[:whole] {
			lane[i%16] += x
		}
		for _, width := range []int{8, 4, 2, 1} {
			for i := range width {
				lane[i] += lane[i+width]
			}
		}
		total += loopSum(append(lane[:1], block[whole:]...))
	}
	if len(s) < 32 || math.IsNaN(total) || math.IsInf(total, 0) {
		return E(loopSum(wide))
	}
	return E(total)
}

func checkFloatSum[E float](t *testing.T, s []E) {
	got, want := float64(Sum(s)), float64(definedSum(s))
	if math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
		t.Fatalf("%T, %d elements: got %x, want %x", s, len(s), got, want)
	}
}

type (
	level   int16
	celsius float32
)

func checkSums(t *testing.T, raw []byte, skip int) {
	for _, check := range []func(*testing.T, []byte, int){
		checkIntSum[int], checkIntSum[int8], checkIntSum[int16], checkIntSum[int32], checkIntSum[int64], checkIntSum[level],
		checkIntSum[uint], checkIntSum[uint8], checkIntSum[uint16], checkIntSum[uint32], checkIntSum[uint64], checkIntSum[uintptr],
	} {
		check(t, raw, skip)
	}
	checkFloatSum(t, testkit.Elements[float64](raw, skip))
	checkFloatSum(t, testkit.Elements[celsius](raw, skip))
	// Raw bits soon overflow, so these are finite, and of like size so that every one is rounded.
	doubles, singles := testkit.Elements[float64](raw, skip), testkit.Elements[float32](raw, skip)
	for i, x := range testkit.Elements[int64](raw, 0) {
		doubles[i] = float64(x) / 3
	}
	for i, x := range testkit.Elements[int32](raw, 0) {
		singles[i] = float32(x) / 3
	}
	checkFloatSum(t, doubles)
	checkFloatSum(t, singles)
}

func checkSumsOfAllLengths(t *testing.T) {
	for n := 0; n < 9000; n += 1 + n/40 {
		checkSums(t, testkit.RandomBytes(uint64(n), n), n%67)
	}
	checkSums(t, testkit.RandomBytes(1, 8*sumBlock+8), 3)
}

func TestSumEqualsItsDefinition(t *testing.T) { checkSumsOfAllLengths(t) }

func FuzzSum(f *testing.F) {
	f.Add(testkit.RandomBytes(1, 300), uint8(1), uint8(0))
	f.Add([]byte{0xff, 0x7f, 0x80}, uint8(7), uint8(255))
	f.Fuzz(func(t *testing.T, raw []byte, skip, repeats uint8) {
		checkSums(t, slices.Repeat(raw[:min(len(raw), 1024)], int(repeats)+1), int(skip))
	})
}

func TestLongSumsAreTheSameAtAnyGOMAXPROCS(t *testing.T) {
	r := testkit.Seeded(2)
	raw := testkit.RandomBytes(3, parallelSumBytes+1001)
	doubles := testkit.Generate(parallelSumBytes/8+77, func(int) float64 { return r.NormFloat64() })
	singles := testkit.Generate(parallelSumBytes/4+77, func(int) float32 { return r.Float32() })
	testkit.AtProcs(t, func(t *testing.T) {
		skip := runtime.GOMAXPROCS(0)
		checkIntSum[int64](t, raw, skip)
		checkIntSum[uint8](t, raw, skip)
		checkFloatSum(t, doubles)
		checkFloatSum(t, singles)
	})
}

func TestFloatSumIsMoreAccurateThanALoop(t *testing.T) {
	r := testkit.Seeded(4)
	var ours, loops float64
	for range 10 {
		s := testkit.Generate(10_000, func(int) float64 { return r.Float64() * 1e6 })
		exact := new(big.Float).SetPrec(200)
		for _, x := range s {
			exact.Add(exact, big.NewFloat(x))
		}
		want, _ := exact.Float64()
		ours, loops = ours+math.Abs(Sum(s)-want), loops+math.Abs(loopSum(s)-want)
	}
	if ours >= loops {
		t.Errorf("errors add up to %g, and a loop's to %g", ours, loops)
	}
	if got := Sum(slices.Repeat([]float32{0.1}, 1_000_000)); got != 100_000 {
		t.Errorf("a million float32 tenths make %v", got)
	}
}

func TestFloatSumOfOddValuesIsALoops(t *testing.T) {
	inf, negativeZero := math.Inf(1), math.Copysign(0, -1)
	for _, pattern := range [][]float64{
		{negativeZero}, {0, negativeZero}, {1, inf}, {-inf, 1}, {inf, -inf}, {1, math.NaN()}, {5e-324},
		{math.MaxFloat64}, {math.MaxFloat64, -math.MaxFloat64},
	} {
		for _, repeats := range []int{1, 40, 10_000} {
			s := slices.Repeat(pattern, repeats)
			if got, want := Sum(s), loopSum(s); math.Float64bits(got) != math.Float64bits(want) {
				t.Errorf("%v × %d: got %v, want %v", pattern, repeats, got, want)
			}
		}
	}
}

func TestAShortSumAllocatesNothing(t *testing.T) {
	ints, floats := make([]int32, 50_000), make([]float64, 50_000)
	if allocs := testing.AllocsPerRun(10, func() { Sum(ints); Sum(floats); Sum(ints[:9]) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
