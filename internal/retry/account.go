package retry

import "hash/maphash"

var accountSeed = maphash.MakeSeed()

// AccountOf tells credentials apart without keeping them.
func AccountOf(credential string) Account {
	if credential == "" {
		return 0
	}
	return Account(maphash.String(accountSeed, credential))
}
