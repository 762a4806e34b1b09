package downstream

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/pgtest"
)

// The servers that have a limit are given ones far apart, so that no constant suits them all.
const smallLimit, middleLimit, largeLimit = 4, 20, 150

const (
	rows, hotRows = 100_000, 4
	// The parameter is unused. It lets every query be called alike.
	slowQuery, slowerQuery = "select pg_sleep(0.005), $1::int", "select pg_sleep(0.03), $1::int"
)

var (
	pgReads    = workload{"pg-reads", postgres("postgres", ceiling, "select balance from accounts where id = $1", rows)}
	pgCommits  = workload{"pg-commits", postgres("postgres", ceiling, "insert into log values ($1)", rows)}
	pgHotRows  = workload{"pg-hot-rows", postgres("postgres", ceiling, "update accounts set balance = balance + 1 where id = $1", hotRows)}
	pgSlow     = workload{"pg-slow", postgres("postgres", largeLimit, slowerQuery, 1)}
	pgRefusing = workload{"pg-refusing", postgres("limited", ceiling, slowQuery, 1)}
)

// postgres runs query through a pool of conns, with a random argument from 1 to ids.
func postgres(user string, conns int32, query string, ids int) func(*testing.B) task {
	return func(b *testing.B) task {
		s := pgtest.New(b, "max_connections=300", "fsync=on", "synchronous_commit=on", "log_min_messages=panic")
		admin := connect(b, s, "postgres", 1)
		_, err := admin.Exec(b.Context(), fmt.Sprintf(`
			create role limited login connection limit %d;
			create table log (id int);
			create table accounts (id int primary key, balance int);
			insert into accounts select id, 0 from generate_series(1, %d) id;
			analyze`, middleLimit, rows))
		if err != nil {
			b.Fatal(err)
		}
		pool := connect(b, s, user, conns)
		return func() error {
			_, err := pool.Exec(context.Background(), query, 1+rand.N(ids))
			if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == "53300" { // too_many_connections
				return stride.Overloaded(err, 0)
			}
			return err
		}
	}
}

func connect(b *testing.B, s *pgtest.Server, user string, conns int32) *pgxpool.Pool {
	config, err := pgxpool.ParseConfig(s.URL())
	if err != nil {
		b.Fatal(err)
	}
	config.ConnConfig.User, config.MaxConns = user, conns
	pool, err := pgxpool.NewWithConfig(b.Context(), config)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(pool.Close)
	return pool
}
