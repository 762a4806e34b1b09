//go:build !amd64 || purego

package vector

import "slices"

func best() Set { return Portable }

func partition[K Key](s []K, pivot K, _ *workspace) int { return partitionPortable(s, pivot) }

func network[K Key](s []K, _ int) { slices.Sort(s) }

func risingRounds[K Key]([]K) int { return 0 }

func recodeRounds[K Key]([]K, Code[K]) int { return 0 }
