import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/** java Locks SCENE [virtual]. In most, `culprit` holds a lock while `innocent` waits. It prints the nanoseconds waited. */
public class Locks {
    static class Account {}

    /** A latch. */
    static class Gate extends AbstractQueuedSynchronizer {
        private static final long serialVersionUID = 1;

        @Override protected int tryAcquireShared(int unused) { return getState() - 1; }

        @Override protected boolean tryReleaseShared(int state) { return compareAndSetState(0, state); }
    }

    static final Object MONITOR = new Object(), OTHER = new Object();
    static final ReentrantLock LOCK = new ReentrantLock(), FAIR = new ReentrantLock(true);
    static final ReentrantReadWriteLock TABLE = new ReentrantReadWriteLock();
    static final StampedLock STAMPED = new StampedLock();
    static final Semaphore PERMIT = new Semaphore(1);
    static final Condition READY = LOCK.newCondition();
    static final int ROUNDS = 6, HOLD_MS = 40;
    static final AtomicLong waited = new AtomicLong();
    static Account latest;
    static Object variable = new Object();
    static boolean isVirtual;
    static volatile long sink;

    interface Task { void run() throws Exception; }

    /** Runs a task while it holds a lock. */
    interface Hold { void around(Task task) throws Exception; }

    static Thread start(String name, Task task) throws Exception {
        Runnable body = () -> {
            try {
                task.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
        Thread thread = !isVirtual ? new Thread(body) : (Thread) Class.forName("java.lang.Thread$Builder")
            .getMethod("unstarted", Runnable.class).invoke(Thread.class.getMethod("ofVirtual").invoke(null), body);
        thread.setName(name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void awaitStill(Thread thread) throws InterruptedException {
        do Thread.sleep(1);
        while (thread.getState() == Thread.State.RUNNABLE);
    }

    static void culprit(Object monitor, Task task) throws Exception {
        synchronized (monitor) { task.run(); }
    }

    static void culprit(Lock lock, Task task) throws Exception {
        lock.lock();
        try { task.run(); } finally { lock.unlock(); }
    }

    static void culprit(Semaphore semaphore, Task task) throws Exception {
        semaphore.acquire();
        try { task.run(); } finally { semaphore.release(); }
    }

    static void bystander(Task task) throws Exception {
        synchronized (OTHER) { task.run(); }
    }

    static void innocent(Object monitor) {
        synchronized (monitor) { sink++; }
    }

    static void innocent(Lock lock) {
        lock.lock();
        lock.unlock();
    }

    static void innocent(Semaphore semaphore) {
        semaphore.acquireUninterruptibly();
        semaphore.release();
    }

    static void impatient(Lock lock) throws InterruptedException {
        if (lock.tryLock(HOLD_MS, TimeUnit.MILLISECONDS)) throw new IllegalStateException();
    }

    static long compute(int depth) { return depth < 2 ? sink : compute(depth - 1) + compute(depth - 2); }

    static void work() {
        for (long end = System.nanoTime() + HOLD_MS * 1_000_000L; System.nanoTime() < end; ) sink = compute(12);
    }

    /** A waiter that is woken in vain parks again, which is still one wait. */
    static void round(Hold hold, Task waiter, Task meanwhile) throws Exception {
        Thread[] clerk = new Thread[1];
        hold.around(() -> {
            clerk[0] = start("clerk", () -> {
                long start = System.nanoTime();
                waiter.run();
                waited.addAndGet(System.nanoTime() - start);
            });
            awaitStill(clerk[0]);
            LockSupport.unpark(clerk[0]);
            meanwhile.run();
            LockSupport.unpark(clerk[0]);
            // A release is seen only when it wakes a waiter.
            awaitStill(clerk[0]);
        });
        clerk[0].join();
    }

    static void rounds(Hold hold, Task waiter, Task meanwhile) throws Exception {
        start("auditor", () -> {
            // So that no thread waits for the loading of a class.
            round(Task::run, () -> {}, () -> {});
            hold.around(() -> {});
            waited.set(0);
            for (int i = 0; i < ROUNDS; i++) round(hold, waiter, meanwhile);
        }).join();
    }

    static void rounds(Hold hold, Task waiter) throws Exception { rounds(hold, waiter, () -> Thread.sleep(HOLD_MS)); }

    /** The culprit's release wakes a thread that it has signalled, and not the one that it has kept out. */
    static void signal() throws Exception {
        for (int i = 0; i < ROUNDS; i++) {
            Thread consumer = start("consumer", () -> {
                LOCK.lock();
                READY.await();
                LOCK.unlock();
            });
            awaitStill(consumer);
            round(task -> culprit(LOCK, () -> { READY.signal(); task.run(); }), () -> innocent(LOCK), () -> Thread.sleep(HOLD_MS));
            consumer.join();
        }
    }

    /** Three threads in a ring over two monitors and a lock, a fourth behind them, and a fifth that will time out. */
    static void deadlock() throws Exception {
        Account account = new Account();
        Semaphore holding = new Semaphore(0), go = new Semaphore(0);
        Task meet = () -> { holding.release(); go.acquire(); };
        start("first", () -> culprit(MONITOR, () -> { meet.run(); innocent(LOCK); }));
        start("second", () -> culprit(LOCK, () -> { meet.run(); innocent(account); }));
        start("third", () -> culprit(account, () -> { meet.run(); innocent(MONITOR); }));
        holding.acquire(3);
        go.release(3);
        start("behind", () -> innocent(MONITOR));
        start("patient", () -> culprit(FAIR, () -> { holding.release(); go.acquire(); TABLE.writeLock().tryLock(1, TimeUnit.HOURS); }));
        start("writer", () -> culprit(TABLE.writeLock(), () -> { holding.acquire(); go.release(); innocent(FAIR); }));
        Thread.sleep(1200);
    }

    /** Parks with ever more room on a stack that has overflowed. */
    static boolean dive() {
        try {
            if (dive()) return true;
        } catch (StackOverflowError e) {
            sink++;
        }
        LockSupport.parkNanos(READY, 1);
        return true;
    }

    static void busy() throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            threads.add(start("busy", () -> {
                for (int turn = 0; turn < 15_000; turn++) culprit(FAIR, () -> {
                    for (int tries = 0; tries < 3 && !FAIR.hasQueuedThreads(); tries++) Thread.yield();
                });
            }));
        }
        for (Thread thread : threads) thread.join();
    }

    /** A round on the monitor and one on the lock for each byte of input. */
    static void serve() throws Exception {
        do {
            round(task -> culprit(MONITOR, task), () -> innocent(MONITOR), () -> Thread.sleep(3 * HOLD_MS));
            round(task -> culprit(LOCK, task), () -> innocent(LOCK), () -> Thread.sleep(HOLD_MS));
            System.out.println("ticked");
        } while (System.in.read() >= 0);
    }

    static void play(String scene) throws Exception {
        switch (scene) {
            case "monitor" -> rounds(task -> culprit(MONITOR, task), () -> innocent(MONITOR));
            case "variable" -> rounds(task -> culprit(variable, task), () -> innocent(variable));
            case "nested" -> rounds(task -> culprit(MONITOR, () -> bystander(task)), () -> innocent(MONITOR));
            case "computing" -> rounds(task -> culprit(MONITOR, task), () -> innocent(MONITOR), Locks::work);
            case "class" -> rounds(task -> culprit(Account.class, task), () -> innocent(Account.class));
            case "lock" -> rounds(task -> culprit(LOCK, task), () -> innocent(LOCK));
            case "writer" -> rounds(task -> culprit(TABLE.writeLock(), task), () -> innocent(TABLE.readLock()));
            case "reader" -> rounds(task -> culprit(TABLE.readLock(), task), () -> innocent(TABLE.writeLock()));
            case "stamped" -> rounds(task -> culprit(STAMPED.asWriteLock(), task), () -> innocent(STAMPED.asReadLock()));
            case "semaphore" -> rounds(task -> culprit(PERMIT, task), () -> innocent(PERMIT));
            case "timeout" -> rounds(task -> culprit(LOCK, task), () -> impatient(LOCK), () -> {
                while (LOCK.hasQueuedThreads()) Thread.sleep(1);
            });
            case "accounts" -> {
                for (int i = 0; i < ROUNDS; i++, System.gc()) {
                    Account account = latest = new Account();
                    round(task -> culprit(account, task), () -> innocent(account), () -> Thread.sleep(HOLD_MS));
                }
            }
            case "crowd" -> {
                for (int i = 0; i < 300; i++) start("idler", () -> Thread.sleep(60_000));
                play("monitor");
            }
            case "pool" -> {
                List<Thread> pool = new ArrayList<>();
                for (int i = 0; i < 100; i++) pool.add(start("pooled", () -> { for (int turn = 0; turn < 2; turn++) culprit(MONITOR, () -> Thread.sleep(5)); }));
                for (Thread thread : pool) thread.join();
            }
            case "overflow" -> {
                for (int i = 0; i < 20; i++) dive();
                Thread holder = start("holder", () -> culprit(LOCK, () -> {
                    while (!LOCK.hasQueuedThreads()) Thread.sleep(1);
                    Thread.sleep(HOLD_MS);
                }));
                while (!LOCK.isLocked()) Thread.yield();
                innocent(LOCK);
                holder.join();
            }
            case "signal" -> signal();
            case "deadlock" -> deadlock();
            case "busy" -> busy();
            case "serve" -> serve();
            case "idle" -> {
                Gate gate = new Gate();
                Thread sleeper = start("sleeper", () -> { Thread.sleep(150); gate.releaseShared(1); Thread.sleep(300); });
                gate.acquireShared(1);
                sleeper.join();
            }
            case "threads" -> {
                for (int i = 0; i < 500; i++) start("brief", () -> {}).join();
            }
            default -> throw new IllegalArgumentException(scene);
        }
    }

    public static void main(String[] arguments) throws Exception {
        isVirtual = arguments.length > 1;
        play(arguments[0]);
        System.out.println(waited);
    }
}
