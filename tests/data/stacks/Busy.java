import java.util.HashMap;
import java.util.stream.IntStream;

/** Threads that allocate, sleep and catch the exceptions that a JVM makes from faults. */
public class Busy {
    static int work(int seed) {
        var map = new HashMap<Integer, String>();
        int caught = 0;
        for (int i = 0; i < 300_000; i++) {
            map.put(i % 1000, i % 10_000 == 0 ? null : "v" + (i + seed));
            try {
                map.get(i % 1000).length();
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        return caught;
    }

    public static void main(String[] arguments) throws Exception {
        Thread.sleep(10);
        System.out.println(IntStream.range(0, 4).parallel().map(Busy::work).sum());
    }
}
