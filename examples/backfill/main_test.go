package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stride-go/stride/internal/pgtest"
)

// The test binary stands in for the program when this is set.
const asProgram = "BACKFILL_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

func program(t *testing.T, url string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], url+"&application_name=backfill&pool_max_conns=8")
	cmd.Env = append(cmd.Environ(), asProgram+"=1")
	return cmd
}

type session struct {
	t    *testing.T
	conn *pgx.Conn
}

func connect(t *testing.T, url string) session {
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.PgConn().Conn().Close() })
	return session{t, conn}
}

func (s session) exec(sql string) {
	s.t.Helper()
	if _, err := s.conn.Exec(s.t.Context(), sql); err != nil {
		s.t.Fatal(err)
	}
}

func (s session) holds(condition string) (ok bool) {
	s.t.Helper()
	if err := s.conn.QueryRow(s.t.Context(), "SELECT coalesce("+condition+", false)").Scan(&ok); err != nil {
		s.t.Fatal(err)
	}
	return ok
}

func (s session) await(condition string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !s.holds(condition); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("never true: %s", condition)
		}
	}
}

// start runs the program in the background. finish waits for it to succeed and to print want.
func start(t *testing.T, url string) (finish func(want string)) {
	var out strings.Builder
	cmd := program(t, url)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func(want string) {
		t.Helper()
		if err := cmd.Wait(); err != nil || !strings.HasSuffix(out.String(), want+"\n") {
			t.Fatalf("got %q, %v; want %q", &out, err, want)
		}
	}
}

const createUsers = `CREATE TABLE users (id integer PRIMARY KEY, email text, email_key text);
	INSERT INTO users SELECT n, 'User' || n || '@Example.com' FROM generate_series(1, 30000) AS n`

const allFilled = `NOT EXISTS (SELECT FROM users WHERE email_key IS DISTINCT FROM lower(email))`

// The kill comes at the worst moment: later batches have committed, and an earlier one has not.
func TestAKillLosesNoRow(t *testing.T) {
	t.Parallel()
	url := pgtest.New(t, "fsync=off").URL()
	db, blocker := connect(t, url), connect(t, url)
	db.exec(createUsers)
	blocker.exec(`BEGIN; SELECT FROM users WHERE id = 10001 FOR UPDATE`)

	first := program(t, url)
	first.Stderr = os.Stderr
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	db.await(`(SELECT email_key IS NOT NULL FROM users WHERE id = 11000)`)
	db.await(`(SELECT resume_at >= 10000 FROM backfill_progress)`)
	if err := first.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if first.Wait() == nil {
		t.Fatal("the program ended before the kill")
	}
	// Left alone, the server would finish the dead client's statement.
	db.await(`(SELECT count(pg_terminate_backend(pid)) = 0 FROM pg_stat_activity WHERE application_name = 'backfill')`)
	blocker.exec(`ROLLBACK`)
	if !db.holds(`(SELECT email_key IS NULL FROM users WHERE id = 10001)`) {
		t.Fatal("the kill left no gap")
	}

	db.exec(`UPDATE users SET email_key = 'untouched' WHERE id = 9999`)
	if out, err := program(t, url).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if !db.holds(`(SELECT email_key = 'untouched' FROM users WHERE id = 9999)`) {
		t.Error("the second run started from the beginning")
	}
	db.exec(`DELETE FROM users WHERE id = 9999`)
	if !db.holds(allFilled) {
		t.Error("rows were missed")
	}
}

func TestOddTables(t *testing.T) {
	t.Parallel()
	url := pgtest.New(t, "fsync=off").URL()
	db := connect(t, url)
	expect := func(want string, succeeds bool) {
		t.Helper()
		if out, err := program(t, url).CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), want) {
			t.Fatalf("got %q, %v; want %q", out, err, want)
		}
	}
	expect(`relation "users" does not exist`, false)
	db.exec(`CREATE TABLE users (id bigint PRIMARY KEY, email text, email_key text)`)
	expect("0 rows filled", true)
	db.exec(`INSERT INTO users VALUES (-9223372036854775808, 'A'), (0, NULL), (7, 'O''B'), (9223372036854775807, 'C')`)
	expect("3 rows filled", true)
	expect("0 rows filled", true)
	if !db.holds(allFilled) {
		t.Error("rows were missed")
	}
}

func TestProgressTables(t *testing.T) {
	t.Parallel()
	url := pgtest.New(t, "fsync=off", "wal_level=logical").URL()
	db := connect(t, url)
	db.exec(createUsers)
	const keyless = `CREATE TABLE backfill_progress AS SELECT `
	for _, c := range []struct{ setup, user, want string }{
		{keyless + `29001::bigint AS resume_at; CREATE ROLE guest LOGIN;
			GRANT ALL ON SCHEMA public TO guest; GRANT ALL ON users, backfill_progress TO guest`, "guest", "1000 rows filled"},
		{`CREATE PUBLICATION everything FOR ALL TABLES`, "postgres", "30000 rows filled"},
		{keyless + `NULL::bigint AS resume_at`, "postgres", "30000 rows filled"},
		{keyless + `28001::bigint AS resume_at`, "postgres", "2000 rows filled"},
	} {
		db.exec(`UPDATE users SET email_key = NULL; DROP TABLE IF EXISTS backfill_progress; ` + c.setup)
		start(t, url+"&user="+c.user)(c.want)
		if !db.holds(`(SELECT resume_at = 30000 FROM backfill_progress)`) {
			t.Errorf("no progress was kept after %s", c.setup)
		}
	}
}

// The server has no connection to spare at first, and then two for a pool of eight.
func TestAFullServerOnlySlowsTheJob(t *testing.T) {
	t.Parallel()
	url := pgtest.New(t, "fsync=off", "max_connections=3", "superuser_reserved_connections=0").URL()
	db := connect(t, url)
	db.exec(createUsers)
	others := []session{connect(t, url), connect(t, url)}
	finish := start(t, url)
	time.Sleep(time.Second)
	for _, other := range others {
		other.conn.Close(t.Context())
	}
	finish("30000 rows filled")
	if !db.holds(allFilled) {
		t.Error("rows were missed")
	}
}

func TestARestartLosesNoRow(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t, "fsync=off", "max_prepared_transactions=1")
	db := connect(t, server.URL())
	db.exec(createUsers)
	// This lock outlasts the shutdown, so that the job cannot end before it.
	db.exec(`BEGIN; SELECT FROM users WHERE id = 10001 FOR UPDATE; PREPARE TRANSACTION 'blocker'`)
	finish := start(t, server.URL())
	db.await(`EXISTS (SELECT FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted)`)
	server.Stop()
	time.Sleep(3 * time.Second) // longer than a few quick tries would last
	server.Start()
	db = connect(t, server.URL())
	db.exec(`ROLLBACK PREPARED 'blocker'`)
	finish(" rows filled")
	if !db.holds(allFilled) {
		t.Error("rows were missed")
	}
}

func TestALastingErrorIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t, "fsync=off")
	expect := func(url, want string) {
		t.Helper()
		out, err := program(t, url).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "gave up") {
			t.Errorf("got %q, %v; want %q", out, err, want)
		}
	}
	connect(t, server.URL()).exec(createUsers + `; ALTER TABLE users ADD CHECK (email_key IS NULL)`)
	expect(server.URL(), "SQLSTATE 23514")
	expect(server.URL()+"&user=nobody", "SQLSTATE 28000")
	server.Stop()
	expect(server.URL(), "connection refused")
}
