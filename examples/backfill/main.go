// Backfill fills a new column of a large PostgreSQL table, as fast as the server
// allows. Kill it at any moment and run it again: it goes on, and misses no row.
// It waits for up to two minutes for a server that is full or restarts.
//
//	go run ./examples/backfill 'postgres://localhost/shop?pool_max_conns=32'
//
// It sets users.email_key to lower(users.email), in order of the integer key
// users.id, and keeps its place in the table backfill_progress. Rows that are
// written meanwhile must get their email_key from the application.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/stride-go/stride"
)

// batchSize keeps each transaction, and so each row's lock, short.
const batchSize = 500

// patience is how long the server may refuse everything.
const patience = 2 * time.Minute

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: backfill POSTGRES_URL")
	}
	rows, err := backfill(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal("backfill: ", err)
	}
	fmt.Println(rows, "rows filled")
}

// A batch is the rows with ids from first to last, both included.
type batch struct{ first, last, rows int64 }

func backfill(ctx context.Context, url string) (rows int64, err error) {
	db, err := pgxpool.New(ctx, url)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	// A wrong address is not worth waiting for.
	if err := db.Ping(ctx); err != nil && !refused(err) {
		return 0, err
	}
	from, err := resumeAt(ctx, db)
	if err != nil {
		return 0, err
	}
	// A kill repeats the batches that were in flight, so doing one twice must be harmless.
	fill := func(ctx context.Context, b batch) (batch, error) {
		tag, err := db.Exec(ctx, `UPDATE users SET email_key = lower(email)
			WHERE id BETWEEN $1::bigint AND $2::bigint AND email_key IS DISTINCT FROM lower(email)`, b.first, b.last)
		b.rows = tag.RowsAffected()
		return b, mark(db, err)
	}
	// Batches commit in any order, but Stream yields them in the source's. So when
	// one arrives here every earlier one is done, and its end is a safe checkpoint.
	for b, err := range stride.Stream(ctx, batchesFrom(db, from), fill, stride.Patience(patience)) {
		if err == nil {
			err = persist(ctx, db, func(ctx context.Context) error {
				_, err := db.Exec(ctx, `UPDATE backfill_progress SET resume_at = $1`, b.last)
				return err
			})
		}
		if err != nil {
			return rows, err
		}
		rows += b.rows
	}
	return rows, nil
}

// createProgress makes a table of one row, and gives it a key if it has none. Without
// one, PostgreSQL refuses to update a table that is published for replication.
const createProgress = `
CREATE TABLE IF NOT EXISTS backfill_progress AS SELECT NULL::bigint AS resume_at;
DO $$ BEGIN
	IF NOT EXISTS (SELECT FROM pg_index WHERE indrelid = 'backfill_progress'::regclass AND indisprimary) THEN
		ALTER TABLE backfill_progress
			ALTER resume_at TYPE bigint USING coalesce(resume_at, -9223372036854775808),
			ADD PRIMARY KEY (resume_at);
	END IF;
EXCEPTION WHEN insufficient_privilege THEN -- Another role's table is used as it is.
END $$`

// resumeAt returns the checkpoint: every row with a lower id is done.
func resumeAt(ctx context.Context, db *pgxpool.Pool) (id int64, err error) {
	err = persist(ctx, db, func(ctx context.Context) error {
		if _, err := db.Exec(ctx, createProgress); err != nil {
			return err
		}
		return db.QueryRow(ctx, `SELECT coalesce(resume_at, $1) FROM backfill_progress`, int64(math.MinInt64)).Scan(&id)
	})
	return id, err
}

// batchesFrom pages by key, so that gaps in the ids cost nothing.
func batchesFrom(db *pgxpool.Pool, first int64) stride.Source[batch] {
	return func(ctx context.Context, yield func(batch) bool) error {
		for {
			var last *int64
			err := persist(ctx, db, func(ctx context.Context) error {
				return db.QueryRow(ctx, `SELECT max(id) FROM
					(SELECT id FROM users WHERE id >= $1::bigint ORDER BY id LIMIT $2) AS page`, first, batchSize).Scan(&last)
			})
			if err != nil || last == nil || !yield(batch{first: first, last: *last}) || *last == math.MaxInt64 {
				return err
			}
			first = *last + 1
		}
	}
}

// persist runs a statement outside the tasks with the same patience.
func persist(ctx context.Context, db *pgxpool.Pool, statement func(context.Context) error) error {
	return stride.Do(ctx, func(ctx context.Context) error { return mark(db, statement(ctx)) }, stride.Patience(patience))
}

// mark has a statement tried again if the server is full or away. One that lost its
// connection may have committed, so this is only for statements that are safe to repeat.
func mark(db *pgxpool.Pool, err error) error {
	if lost(err) {
		db.Reset() // Each of the other dead connections would look like one more refusal.
	} else if !refused(err) {
		return err
	}
	return stride.Overloaded(err, 0)
}

// refused reports whether the server turned a connection away for now.
func refused(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (e.Code == "53300" || e.Code == "57P03") // too_many_connections, cannot_connect_now
}

// lost reports whether a connection broke, or could not be made.
func lost(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code == "57P01" || e.Code == "57P02" // admin_shutdown, crash_shutdown
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
