import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads that change carriers in the middle of calls. By reflection, so that JDK 17 compiles it. */
public class Virtual {
    static class Task implements Runnable {
        public void run() { for (int i = 0; i < 3; i++) step(); }
        void step() { LockSupport.parkNanos(this, 100_000); synchronized (Task.class) { Thread.yield(); } }
    }

    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (int i = 0; i < 200; i++) pool.execute(new Task());
        pool.shutdown();
        System.out.println(pool.awaitTermination(60, java.util.concurrent.TimeUnit.SECONDS));
    }
}
