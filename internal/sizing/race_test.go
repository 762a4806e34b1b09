//go:build race

package sizing

func init() { racing = true }
