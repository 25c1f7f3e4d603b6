/* A small window from which one file can be dragged, as from a file manager. */
#include <gtk/gtk.h>

static void give(GtkWidget *widget, GdkDragContext *drag, GtkSelectionData *data, guint info, guint time, char *uri) {
  gtk_selection_data_set_uris(data, (char *[]){uri, NULL});
}

int main(int argc, char **argv) {
  gtk_init(&argc, &argv);
  GtkWidget *window = gtk_window_new(GTK_WINDOW_TOPLEVEL);
  GtkWidget *file = gtk_button_new_with_label(argv[1]);
  gtk_window_set_title(GTK_WINDOW(window), "Files");
  gtk_container_add(GTK_CONTAINER(window), file);
  gtk_drag_source_set(file, GDK_BUTTON1_MASK, NULL, 0, GDK_ACTION_COPY);
  gtk_drag_source_add_uri_targets(file);
  g_signal_connect(file, "drag-data-get", G_CALLBACK(give), g_filename_to_uri(argv[1], NULL, NULL));
  gtk_widget_show_all(window);
  gtk_main();
}
