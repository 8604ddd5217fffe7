/** Three clerks sell while an auditor counts the stock, and holds its lock for too long. */
public class Shop {
    static final Object STOCK = new Object();
    static volatile boolean isOpen = true;
    static long sold;

    static void pause(long milliseconds) {
        try { Thread.sleep(milliseconds); } catch (InterruptedException e) { isOpen = false; }
    }

    static void sell() {
        synchronized (STOCK) { sold++; }
    }

    static void audit() {
        synchronized (STOCK) { pause(20); }
    }

    static void serve() {
        for (; isOpen; pause(1)) sell();
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 3; i++) new Thread(Shop::serve, "clerk").start();
        for (int i = 0; i < 10; i++, pause(5)) audit();
        isOpen = false;
    }
}
