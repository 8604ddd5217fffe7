import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.LockSupport;

/** An agent that does as mocking libraries do: it fetches a class's bytes by retransforming it, and may redefine it from them. */
public class Meddler implements ClassFileTransformer {
    private byte[] latest;

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> known, ProtectionDomain domain, byte[] bytes) {
        if (known != null) latest = bytes;
        return null;
    }

    public static void premain(String how, Instrumentation tool) throws Exception {
        Meddler meddler = new Meddler();
        tool.addTransformer(meddler, true);
        for (Class<?> type : new Class<?>[] {LockSupport.class, AbstractQueuedSynchronizer.class, Locks.class}) {
            tool.retransformClasses(type);
            if (how.equals("redefine")) tool.redefineClasses(new ClassDefinition(type, meddler.latest));
        }
    }
}
