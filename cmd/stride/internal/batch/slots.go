package batch

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const seqVariable, slotVariable = "STRIDE_SEQ=", "STRIDE_SLOT="

// slots hands out the lowest number from 1 that no running job has.
type slots struct {
	mu  sync.Mutex // guards all, and each taken
	all []*slot
}

type slot struct {
	taken bool
	env   []string // its last entry is for the job's number
}

func (s *slots) take() *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.all, func(x *slot) bool { return !x.taken })
	if i < 0 {
		i = len(s.all)
		env := slices.DeleteFunc(os.Environ(), func(entry string) bool { // of an outer run
			return strings.HasPrefix(entry, seqVariable) || strings.HasPrefix(entry, slotVariable)
		})
		s.all = append(s.all, &slot{env: append(env, slotVariable+strconv.Itoa(i+1), "")})
	}
	s.all[i].taken = true
	return s.all[i]
}

func (s *slots) give(x *slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	x.taken = false
}

// environment is valid until the slot is given back.
func (x *slot) environment(seq int) []string {
	x.env[len(x.env)-1] = seqVariable + strconv.Itoa(seq)
	return x.env
}
