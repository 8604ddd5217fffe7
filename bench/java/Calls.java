/** Times calls of one of `Leaf`'s methods. It is Java 8 with no lambdas, which JRastro's agent needs. */
public class Calls {
    static final int CALLS = 1_000_000;

    static long round(Leaf[] leaves) {
        long sum = 0;
        for (int i = 0; i < CALLS; i++) sum += leaves.length == 0 ? Leaf.twice(i) : leaves[i & (leaves.length - 1)].plus(i);
        return sum;
    }

    /** The argument is the number of receivers: a power of two, or 0 for static calls. */
    public static void main(String[] arguments) {
        Leaf[] leaves = new Leaf[Integer.parseInt(arguments[0])];
        for (int i = 0; i < leaves.length; i++) leaves[i] = new Leaf();
        long best = Long.MAX_VALUE, sum = 0;
        for (int i = 0; i < 4; i++) {
            long start = System.nanoTime();
            sum += round(leaves);
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(sum + " " + best / (2.0 * CALLS));
    }
}

class Leaf {
    int offset = 1;

    static int twice(int n) { return 2 * n; }

    int plus(int n) { return n + offset; }
}
