package slice

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is either.
type Number interface{ Integer | Float }

// IsFloat tells which.
func IsFloat[E Number]() bool { return E(1)/2 != 0 }
