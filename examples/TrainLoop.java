// Runs the usual training pipeline from Java.
//
//   java -cp feedline.jar:jna.jar -Djna.library.path=FOLDER_OF_LIBRARIES TrainLoop.java PATH

import java.nio.FloatBuffer;
import java.util.List;
import java.util.Map;
import org.feedline.Batch;
import org.feedline.Dataset;
import org.feedline.Loader;
import org.feedline.Op;

public class TrainLoop {
  public static void main(String[] arguments) {
    Dataset images =
        Dataset.open(arguments[0])
            .map(
                "image", Op.of("image.decode"),
                Op.of("image.random_resized_crop", Map.of("size", 224)), Op.of("image.random_flip"),
                Op.of(
                    "image.normalize",
                    Map.of(
                        "mean", List.of(0.485, 0.456, 0.406), "std",
                        List.of(0.229, 0.224, 0.225))));

    try (Loader loader = new Loader(images, Map.of("batch_size", 32, "shuffle", true))) {
      for (int epoch = 0; epoch < 2; ++epoch) {
        long samples = 0;
        double sum = 0;
        for (Batch batch : loader) {
          FloatBuffer pixels = batch.get("image").buffer().asFloatBuffer();
          while (pixels.hasRemaining()) sum += pixels.get();
          samples += batch.size();
        }
        System.out.printf(
            "epoch %d: %d samples, mean level %.3f%n", epoch, samples,
            sum / samples / (3 * 224 * 224));
      }
      System.out.println("to resume from here, save " + loader.state());
    }
  }
}
