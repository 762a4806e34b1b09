//go:build unix && race

package command

func init() { buildFlags = append(buildFlags, "-race") }
